import { fit } from "../terminal/cells.ts";
import { type Canvas, callRow } from "./call-rows.ts";
import { describeFound, describeRun, type Look, noticeableTime, type Run } from "./call-summary.ts";

/** A search that found nothing has not failed, but it has earned no tick. */
const markOf = ({ theme }: Canvas, looks: readonly Look[]): string =>
  looks.every(({ found }) => found?.unit === "result" && !found.amount) ? theme.dim("·") : theme.good("✓");

/** One read or search, with how much it gave. */
export const lookRow = (canvas: Canvas, look: Look): string =>
  callRow(
    canvas,
    look.call,
    markOf(canvas, [look]),
    [look.found && describeFound(look.found), noticeableTime(look.ms)].filter(Boolean).join(" · "),
  );

/** A run of reads and searches on one row, or no row if it is empty. */
export function runRows(canvas: Canvas, { looks, thoughtMs }: Run): string[] {
  const { theme, screen } = canvas;
  if (!looks.length || (looks.length === 1 && !thoughtMs)) return looks.map((look) => lookRow(canvas, look));
  const { counts, subjects } = describeRun(looks);
  const took = noticeableTime(looks.reduce((sum, { ms = 0 }) => sum + ms, 0));
  const details = [took, thoughtMs && `thought for ${noticeableTime(thoughtMs)}`, subjects].filter(Boolean);
  return [
    fit(`${markOf(canvas, looks)} ${theme.bold(counts)}${theme.dim(` · ${details.join(" · ")}`)}`, screen.width()),
  ];
}
