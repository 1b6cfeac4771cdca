/** Small shell scripts that tidy up after this process however it ends, even after kill -9. */
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { HELPER_OPTIONS } from "../core/helper-options.ts";

/**
 * Starts a shell script that outlives this process, and gives its stdin. That closes however this process ends.
 * The script gets the arguments from `$1` on, and holds the streams open for as long as it runs.
 */
export function startWatchdog(script: string, args: string[] = [], streams: Readable[] = []): Socket {
  // Every turn loads this file, and most start no process.
  const watchdog = process.getBuiltinModule("node:child_process").spawn("/bin/sh", ["-c", script, "sh", ...args], {
    ...HELPER_OPTIONS,
    detached: true,
    stdio: ["pipe", "ignore", "ignore", ...streams],
  });
  watchdog.on("error", () => {}).unref();
  return (watchdog.stdin as Socket).unref().on("error", () => {});
}

/** Has a folder removed when this process ends. `start` has it removed sooner, and `cancel` leaves it alone. */
export function removalAtExit(folder: string): { start(): void; cancel(): void } {
  const watchdog = startWatchdog('read -r _ || rm -rf -- "$1"', [folder]);
  return { start: () => void watchdog.end(), cancel: () => void watchdog.end("\n") };
}
