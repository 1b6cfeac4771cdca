// All that undici's client takes from node:http, which is slow to load.
module.exports = { maxHeaderSize: 16_384, IncomingMessage: class {} };
