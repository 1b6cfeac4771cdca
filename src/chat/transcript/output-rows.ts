/** The part of a finished call's output that stands in the scrollback. Each cut says how much it left out. */
import { count } from "../../core/format.ts";
import { inert } from "../../core/text.ts";
import { afterLastReturn, type Canvas, tailRows } from "./call-rows.ts";

/** Two screens of the usual height. */
const OWN_LINES = { head: 36, tail: 12 };

/** Stands for lines that are not shown. */
export const cutRow = ({ theme }: Canvas, lines: number): string =>
  theme.dim(`  … ${count(lines, "more line")} (Ctrl+O)`);

/** The end of what a tool gave the model. */
export function endRows(canvas: Canvas, text: string, lines: number): string[] {
  const rows = tailRows(canvas, text);
  return lines > rows.length ? [cutRow(canvas, lines - rows.length), ...rows] : rows;
}

/** The output of the person's own command: whole if it fits, and otherwise both of its ends. */
export function ownCommandRows(canvas: Canvas, text: string, lines: number): string[] {
  const { head, tail } = OWN_LINES;
  const all = text.trim() ? text.trimEnd().split("\n") : [];
  const rowsOf = (some: string[]): string[] => some.map((line) => `  ${inert(afterLastReturn(line))}`);
  if (lines <= head + tail + 1) return rowsOf(all);
  const [start, end] = [all.slice(0, head), all.slice(head).slice(-tail)];
  return [...rowsOf(start), cutRow(canvas, lines - start.length - end.length), ...rowsOf(end)];
}
