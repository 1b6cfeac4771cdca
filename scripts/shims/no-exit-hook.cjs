// Stands in for signal-exit, which patches `process` when it is loaded. Locks and children are cleaned up by our own
// means, which also work after kill -9.
const onExit = () => () => {};
module.exports = onExit;
module.exports.onExit = onExit;
