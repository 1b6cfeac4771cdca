/** The parts of the status line that change without the config: the branch, the cost and the running processes. */
import { watch } from "node:fs";
import { basename } from "node:path";
import { attempt } from "../core/errors.ts";
import type { AgentEvent } from "../core/events.ts";
import { type BackgroundProcess, countRunning } from "../process/background.ts";
import { branchOf, gitFolders } from "../store/git-folder.ts";
import { projectOf } from "../store/project.ts";
import { realPath } from "../store/real-path.ts";
import type { Chat } from "./chat.ts";

const awaited = new WeakSet<BackgroundProcess>();

/** Shows the project and its branch, also after a checkout elsewhere. Returns the function that stops it. */
export function watchBranch(chat: Chat): () => void {
  const { folder, paths } = chat.caller.runtime;
  const root = projectOf(folder, realPath(paths.home));
  if (!root) return () => {};
  const show = (): void => chat.act.updateStatus({ project: basename(root), branch: branchOf(root) });
  // watchOneFile would make the .git folder again if the person removed it.
  const watcher = attempt(() =>
    watch(gitFolders(root).own, (_, name) => name === "HEAD" && show()).on("error", () => {}),
  );
  show();
  return () => watcher?.close();
}

/** Counts the session's processes now, and again when one of them ends. */
export function countProcesses(chat: Chat): void {
  const { processes } = chat.caller.runtime;
  chat.act.updateStatus({ processes: countRunning(processes, chat.state.status.session) });
  for (const each of processes.filter((process) => !awaited.has(process))) {
    awaited.add(each);
    each.ended.then(() => countProcesses(chat));
  }
}

/** A function that is given one task's events, and shows what the task costs and which processes it starts. */
export function statusMeter(chat: Chat): (event: AgentEvent) => void {
  let counted = 0;
  return (event) => {
    if (event.type === "tool_result") countProcesses(chat);
    const isTotal = event.type === "result" && !event.agent;
    if ((event.type !== "usage" && !isTotal) || event.usage.cost === undefined) return;
    // The total also holds requests that have no event, such as for a summary.
    const more = isTotal ? Math.max(0, event.usage.cost - counted) : event.usage.cost;
    counted = isTotal ? 0 : counted + more;
    chat.act.addCost(more);
    if (event.usage.isListPrice) chat.act.updateStatus({ isListPrice: true });
  };
}
