/** The facts that change from turn to turn. They go with the message, so that the system prompt stays in the cache. */
import { type LoggedTurn, ofKind, type UserEntry } from "../core/entries.ts";
import { branchOf } from "../store/git-folder.ts";
import { projectOf } from "../store/project.ts";
import { realPath } from "../store/real-path.ts";
import type { Setup } from "./types.ts";

/** Counting changes starts a process. After a short pause the model still knows how things stand. */
const RECOUNT_AFTER_MS = 10 * 60_000;

export async function situationOf(
  { folder, options, runtime }: Setup,
  last: LoggedTurn | undefined,
): Promise<Pick<UserEntry, "isPiped" | "branch" | "uncommitted">> {
  const isPiped = (options.isPiped && !options.schema) || undefined;
  const root = options.access === "none" ? undefined : projectOf(folder, realPath(runtime.paths.home));
  const branch = root && branchOf(root);
  if (!root || !branch) return { isPiped };
  const entries = last?.entries ?? [];
  const [before] = ofKind(entries, "user");
  const isKnown =
    before?.branch === branch &&
    Date.now() - Date.parse(before.time ?? "") < RECOUNT_AFTER_MS &&
    !entries.some(({ kind }) => kind === "new" || kind === "exclude");
  const uncommitted = isKnown
    ? undefined
    : await (await import("../process/git.ts")).countUncommitted(root, runtime.env);
  return { isPiped, branch, uncommitted };
}
