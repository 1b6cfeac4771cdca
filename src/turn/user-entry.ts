/** Makes the `user` entry that starts a turn. */
import { LOG_VERSION, type LoggedTurn, ofKind, type UserEntry } from "../core/entries.ts";
import { branchOf } from "../store/git-folder.ts";
import type { Composed } from "./message.ts";
import type { Setup } from "./types.ts";

/** The entry that starts the turn with this id. The message's images are stored beside the log. */
export function userEntry(
  { folder, model, options, blobs }: Setup,
  id: string,
  { text, images, seen, skill }: Composed,
): UserEntry {
  const stored = images.map(({ bytes, mediaType }) => ({ blob: blobs.put(bytes), media_type: mediaType }));
  return {
    kind: "user",
    text,
    version: LOG_VERSION,
    id,
    time: new Date().toISOString(),
    folder,
    model,
    origin: options.origin,
    images: stored.length ? stored : undefined,
    seen,
    skill,
  };
}

/** Counting uncommitted changes starts git, so it is skipped while the last turn is this recent. */
const RECOUNT_AFTER_MS = 10 * 60_000;

/** The facts that change from turn to turn. They go with the message, so that the system prompt stays in the cache. */
export async function situationOf(
  { project, options, runtime }: Setup,
  last: LoggedTurn | undefined,
): Promise<Pick<UserEntry, "isPiped" | "branch" | "uncommitted">> {
  const isPiped = (options.isPiped && !options.schema) || undefined;
  const root = options.access === "none" ? undefined : project;
  const branch = root && branchOf(root);
  if (!root || !branch) return { isPiped };
  const entries = last?.entries ?? [];
  const [before] = ofKind(entries, "user");
  const isKnown =
    before?.branch === branch &&
    Date.now() - Date.parse(before.time ?? "") < RECOUNT_AFTER_MS &&
    !entries.some(({ kind }) => kind === "new" || kind === "exclude");
  if (isKnown) return { isPiped, branch };
  const counting = (await import("../process/git.ts")).countUncommitted(root, runtime.env);
  // The request will need the HTTP client, which can load while git works.
  await runtime.connections();
  return { isPiped, branch, uncommitted: await counting };
}
