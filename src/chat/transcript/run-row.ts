import { fit } from "../terminal/cells.ts";
import { type Canvas, callRow } from "./call-rows.ts";
import { describeFound, describeRun, type Lookup, noticeableTime, type Run } from "./call-summary.ts";

/** A search that found nothing gets a dot, because a tick would suggest that it found something. */
const markOf = ({ theme }: Canvas, lookups: readonly Lookup[]): string =>
  lookups.every(({ found }) => found?.unit === "result" && !found.amount) ? theme.dim("·") : theme.good("✓");

/** One read or search, with how much it gave. */
export const lookupRow = (canvas: Canvas, lookup: Lookup): string =>
  callRow(
    canvas,
    lookup.call,
    markOf(canvas, [lookup]),
    [lookup.found && describeFound(lookup.found), noticeableTime(lookup.ms)].filter(Boolean).join(" · "),
  );

/** A run of reads and searches on one row, or no row if it is empty. */
export function runRows(canvas: Canvas, { lookups, thoughtMs }: Run): string[] {
  const { theme, screen } = canvas;
  if (!lookups.length || (lookups.length === 1 && !thoughtMs))
    return lookups.map((lookup) => lookupRow(canvas, lookup));
  const { counts, subjects } = describeRun(lookups);
  const took = noticeableTime(lookups.reduce((sum, { ms = 0 }) => sum + ms, 0));
  const details = [took, thoughtMs && `thought for ${noticeableTime(thoughtMs)}`, subjects].filter(Boolean);
  return [
    fit(`${markOf(canvas, lookups)} ${theme.bold(counts)}${theme.dim(` · ${details.join(" · ")}`)}`, screen.width()),
  ];
}
