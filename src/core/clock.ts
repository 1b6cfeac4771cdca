/**
 * Milliseconds since the process began, on a clock that never goes back.
 * `performance.now()` says the same, but its first use loads a part of Node that a turn does not otherwise need.
 */
export const uptimeMs = (): number => process.uptime() * 1000;
