/** The questions that are asked before an undo or a redo that may surprise the person. */
import { dirname } from "node:path";
import { placeOf } from "../../config/projects.ts";
import { type LoggedTurn, ofKind } from "../../core/entries.ts";
import { attempt } from "../../core/errors.ts";
import { isInside } from "../../store/real-path.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Change } from "./changes.ts";
import type { Action } from "./outcome.ts";
import { previewRestoring } from "./restore.ts";

/**
 * A session can span folders, and a person who undoes in one of them does not expect another to change.
 * So this asks if the turns were made elsewhere, or changed another project's files. It returns why not to go on, if so.
 */
export async function refusalIfElsewhere(
  caller: Caller,
  turns: LoggedTurn[],
  question: string,
  action: Action,
): Promise<string | undefined> {
  const { runtime, options, front } = caller;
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
  const [title, effect] = action === "undo" ? ["Undo", "Takes back"] : ["Redo", "Repeats"];
  const remedy = others.size ? `${title} it there, or add --yes.` : `To ${action} it all the same, add --yes.`;
  const refusal = `${question} is not ${action}ne.`;
  if (!front.approve) return `${refusal} ${reason} ${remedy}`;
  const detail = [...paths].map((path) => `${effect} the change to ${path}`).join("\n") || "It changed no files.";
  return (await confirm(caller, `${title} ${question}`, reason, detail)) ? undefined : refusal;
}

/** Shows the plan and asks, if a file would have to be left alone. */
export async function agreesToPartialUndo(caller: Caller, changes: Change[], question: string): Promise<boolean> {
  const plan = previewRestoring(caller.runtime.paths.state, changes);
  if (!plan.some(({ fault }) => fault)) return true;
  const detail = plan.map(({ text }) => text).join("\n");
  return confirm(caller, `Undo ${question}`, "Not every file can be put back.", detail);
}

/** True if the person says yes. */
async function confirm({ front }: Caller, title: string, reason: string, detail: string): Promise<boolean> {
  const request = { name: "undo", arguments: {}, title, reason, detail, isDiff: false, rules: [] };
  const answer = await front.approve?.(request, front.signal);
  return Boolean(typeof answer === "object" ? answer.approved : answer);
}
