// Stands in for undici's HTTP/2 client, which is slow to load. Every connection is opened with allowH2: false.
module.exports = () => {
  throw new Error("HTTP/2 was left out of the build. See scripts/lean-libraries.mjs.");
};
