// Stands in for a part of a library that we never reach. Reaching it all the same fails loudly.
function unused() {
  throw new Error("This part of a library was left out of the build. See scripts/lean-libraries.mjs.");
}

module.exports = Object.assign(unused, { spawn: unused, extractBody: unused });
