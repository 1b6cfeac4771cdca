import { runInThisContext } from "node:vm";
import { asObject } from "../core/json.ts";

const SLOT = Symbol.for("turnlog.timed");

/** Runs synchronous work, which even Ctrl+C could not stop, and throws `tooSlow()` if it takes over `ms`. */
export function withinTime<T>(ms: number, work: () => T, tooSlow: () => Error): T {
  // Only a script can be stopped from outside, and a script sees only globals.
  Reflect.set(globalThis, SLOT, work);
  try {
    return runInThisContext(`globalThis[Symbol.for("${SLOT.description}")]()`, { timeout: ms, displayErrors: false });
  } catch (error) {
    throw asObject(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? tooSlow() : error;
  } finally {
    Reflect.deleteProperty(globalThis, SLOT);
  }
}
