// Writes the code caches that load.cjs reads. A failure only costs time.
const fs = require("node:fs");
const path = require("node:path");

/** An installed package stays under 10 MB, so what does not fit here goes to the user's own folder. */
const SHARED_BYTES = fs.existsSync(path.join(__dirname, "..", "src")) ? Number.POSITIVE_INFINITY : 3_400_000;
/** Each upgrade of the package or of Node leaves a folder behind. One that is still in use is simply made again. */
const KEPT_MS = 30 * 24 * 3600 * 1000;
const CACHE_FOLDER = /^[0-9a-f]{12}-v\d/;

const sizeOf = (file) => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;

function bytesIn(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [];
  return names.reduce((sum, name) => sum + sizeOf(path.join(folder, name)), 0);
}

function removeOldSiblings(folder) {
  const parent = path.dirname(folder);
  for (const name of fs.readdirSync(parent).filter((each) => CACHE_FOLDER.test(each))) {
    const sibling = path.join(parent, name);
    if (Date.now() - fs.statSync(sibling).mtimeMs > KEPT_MS) fs.rmSync(sibling, { recursive: true });
  }
}

/** The file appears whole, by a rename. False if the folder does not allow it. */
function writeInto(folder, name, bytes, { isShared }) {
  try {
    if (fs.mkdirSync(folder, { recursive: true, mode: isShared ? 0o755 : 0o700 })) removeOldSiblings(folder);
    const temporary = path.join(folder, `${name}.${process.pid}`);
    fs.writeFileSync(temporary, bytes, { mode: isShared ? 0o644 : 0o600 });
    fs.renameSync(temporary, path.join(folder, name));
    return true;
  } catch {
    return false;
  }
}

exports.writeCaches = ({ shared, own }, caches) => {
  try {
    let room = SHARED_BYTES - bytesIn(path.dirname(shared));
    for (const { name, cache } of caches) {
      const bytes = Buffer.concat([cache, cache]);
      const growth = bytes.length - sizeOf(path.join(shared, name));
      // The user's own copy is read first, so where there is one, it is the one to renew.
      const hasOwn = own && fs.existsSync(path.join(own, name));
      if (!hasOwn && growth <= room && writeInto(shared, name, bytes, { isShared: true })) room -= growth;
      else if (own) writeInto(own, name, bytes, { isShared: false });
    }
  } catch {}
};
