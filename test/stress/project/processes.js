// Finds the processes that belong to a storm, wherever they have moved to.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { isRunning, until } from "../../support/sandbox.js";

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

/**
 * The marker is the storm's scratch folder. Commands and the watchdog have it in their PATH, bubblewrap has it in its
 * arguments, and the broker has it among its mounts.
 */
const markedProcesses = (marker) =>
  readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid && ["environ", "cmdline", "mountinfo"].some((name) => procFile(pid, name).includes(marker)))
    .filter(isRunning);

/** Call it when every agent has ended. The watchdog takes a second more, so this waits. */
export async function checkNoProcessIsLeft(marker) {
  await until(() => !markedProcesses(marker).length).catch(() => {});
  const left = markedProcesses(marker).map((pid) => `${pid} ${procFile(pid, "cmdline").slice(0, 60)}`);
  assert.deepEqual(left, [], "processes were left running");
}

/** Keeps a storm that failed from leaving anything behind. */
export function killMarkedProcesses(marker) {
  for (const pid of markedProcesses(marker)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {}
  }
}
