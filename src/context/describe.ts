/** Tells the person what was done to make room. */
import type { NoticeTopic } from "../core/events.ts";
import { count } from "../core/format.ts";
import type { Item } from "./items.ts";
import type { Marker } from "./markers.ts";
import { pointersIn, type View } from "./view.ts";

const list = (...parts: (string | 0 | false)[]): string => parts.filter(Boolean).join(" and ");

/** "3 older turns and 12 tool rounds". Rounds are counted in the turn that stays in part. */
export function describeItems(items: Item[], dividedTurn: string | undefined): string {
  const turns = new Set(items.flatMap(({ turn }) => (turn === dividedTurn ? [] : turn))).size;
  const rounds = items.filter(({ turn, step }) => turn === dividedTurn && step.kind === "round").length;
  return list(turns && count(turns, "older turn"), rounds && count(rounds, "older tool round")) || "older turns";
}

/** The notices for the difference between two views, which these markers and any trimming have made. */
export function describeChanges(before: View, after: View, markers: Marker[], model: string): [NoticeTopic, string][] {
  const notices: [NoticeTopic, string][] = [];
  const shortened = new Set(markers.flatMap((each) => (each.kind === "shrink" ? `${each.turn} ${each.position}` : [])))
    .size;
  const known = pointersIn(before);
  const pointers = [...pointersIn(after)].filter((name) => !known.has(name)).length;
  if (pointers > 0)
    notices.push([
      "compaction",
      `Made room: ${count(pointers, "older tool output")} moved to files that the model can read. More may follow.`,
    ]);
  if (markers.some((each) => each.kind === "withhold" && !each.model))
    notices.push(["compaction", "Older images are no longer sent with each request."]);
  const { start } = after;
  const isTrimmed = start && (start.turn !== before.start?.turn || start.round !== before.start.round);
  const firstKept = before.items.findIndex(({ turn, round }) => turn === start?.turn && round >= start.round);
  const what = list(
    !!isTrimmed && `left out ${describeItems(before.items.slice(0, Math.max(0, firstKept)), start.turn)}`,
    shortened && `shortened ${count(shortened, "tool result")}`,
    !!before.summary &&
      !after.summary &&
      !markers.some(({ kind }) => kind === "withhold") &&
      "went without the summary",
  );
  if (what) notices.push(["trim", `To fit the context of ${model}, ${what}. The log keeps everything.`]);
  return notices;
}
