/** A session can span folders, and a person who undoes in one of them does not expect another to change. */
import { placeOf } from "../../config/projects.ts";
import { ofKind } from "../../core/entries.ts";
import { attempt } from "../../core/errors.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Undoable } from "./find-undo.ts";

/** Asks before turns of another project or folder are undone. Returns why they stay, or undefined if they may go. */
export async function refusalToUndo(
  { runtime, options, front }: Caller,
  turns: Undoable[],
  question: string,
): Promise<string | undefined> {
  const rootOf = (folder: string): string => attempt(() => placeOf(folder, runtime.paths).root) ?? folder;
  const here = rootOf(options.folder ?? runtime.folder);
  const entries = turns.flatMap((turn) => turn.entries);
  const others = new Set(ofKind(entries, "user").flatMap(({ folder }) => (folder ? rootOf(folder) : [])));
  others.delete(here);
  if (!others.size || options.yes) return undefined;

  const reason = `It was made in ${[...others].join(" and ")}, and you are in ${here}.`;
  if (!front.approve) return `${question} is not undone. ${reason} Undo it there, or add --yes.`;
  const paths = new Set(ofKind(entries, "file_change").map(({ path }) => path));
  const detail = [...paths].map((path) => `Takes back the change to ${path}`).join("\n") || "It changed no files.";
  const answer = await front.approve(
    { name: "undo", arguments: {}, title: `Undo ${question}`, reason, detail, isDiff: false, rules: [] },
    front.signal,
  );
  return (typeof answer === "object" ? answer.approved : answer) ? undefined : `${question} is not undone.`;
}
