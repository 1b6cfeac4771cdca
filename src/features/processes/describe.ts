import type { BackgroundProcess } from "../../process/background.ts";

const MOST_PIDS = 8;

export const stateOf = ({ ending, pids }: BackgroundProcess): string =>
  ending ?? `is running (pid ${pids.slice(0, MOST_PIDS).join(", ") || "gone"})`;

/** One line for each process. */
export const listOf = (processes: BackgroundProcess[]): string =>
  processes.map((each) => `${each.id} ${stateOf(each)}: ${each.command}`).join("\n") ||
  "There are no background processes.";

/** The process with this id, or why there is none. */
export function findProcess(processes: BackgroundProcess[], id: string): BackgroundProcess | string {
  return (
    processes.find((each) => each.id === id) ??
    `There is no process "${id}" here. Processes end with the run of the agent that started them, so start it again if it is needed.\n${listOf(processes)}`
  );
}
