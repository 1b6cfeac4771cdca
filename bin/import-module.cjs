// The chunks in dist/ are plain scripts, in which import() does not work. This file stays outside the bundle.
exports.importModule = (url) => import(url);
