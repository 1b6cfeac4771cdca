/** A session can span folders, and a person who undoes in one of them does not expect another to change. */
import { dirname } from "node:path";
import { placeOf } from "../../config/projects.ts";
import { ofKind } from "../../core/entries.ts";
import { attempt } from "../../core/errors.ts";
import { isInside } from "../../store/real-path.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Undoable } from "./find-undo.ts";

/**
 * Asks before turns are undone that were made in another project or folder, or that changed another project's files.
 * Returns why they stay, or undefined if they may go.
 */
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
  const paths = new Set(ofKind(entries, "file_change").map(({ path }) => path));
  const reached = [...paths]
    .filter((path) => !isInside(path, here))
    .flatMap((path) => attempt(() => placeOf(dirname(path), runtime.paths).project) ?? []);
  if (!(others.size || reached.length) || options.yes) return undefined;

  const [verb, places] = others.size ? ["was made", others] : ["changed files", new Set(reached)];
  const reason = `It ${verb} in ${[...places].join(" and ")}, and you are in ${here}.`;
  const remedy = others.size ? "Undo it there, or add --yes." : "To undo it all the same, add --yes.";
  if (!front.approve) return `${question} is not undone. ${reason} ${remedy}`;
  const detail = [...paths].map((path) => `Takes back the change to ${path}`).join("\n") || "It changed no files.";
  const answer = await front.approve(
    { name: "undo", arguments: {}, title: `Undo ${question}`, reason, detail, isDiff: false, rules: [] },
    front.signal,
  );
  return (typeof answer === "object" ? answer.approved : answer) ? undefined : `${question} is not undone.`;
}
