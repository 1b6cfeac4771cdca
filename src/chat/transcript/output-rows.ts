/** The part of a finished call's output that stands in the scrollback. Each cut says how much it left out. */
import { attempt } from "../../core/errors.ts";
import { count } from "../../core/format.ts";
import { inert } from "../../core/text.ts";
import { readBytes } from "../../store/read.ts";
import type { Output } from "../state/state.ts";
import { type Canvas, lastState, tailRows } from "./call-rows.ts";

type Text = Pick<Output, "text" | "file">;

/** Two screens of the usual height. */
const OWN_LINES = { head: 36, tail: 12 };

/** Stands for lines that are not shown. */
export const cutRow = ({ theme }: Canvas, lines: number): string =>
  theme.dim(`  … ${count(lines, "more line")} (Ctrl+O)`);

/** The lines of the whole output, of which the text may be only the two ends. */
export function lineCount({ text, file }: Text): number {
  const whole = (file && attempt(() => readBytes(file, Number.POSITIVE_INFINITY))) || Buffer.from(text.trimEnd());
  let lines = whole.length && whole.at(-1) !== 10 ? 1 : 0;
  for (let at = whole.indexOf(10); at >= 0; at = whole.indexOf(10, at + 1)) lines++;
  return lines;
}

/** The end of what a tool gave the model. */
export function endRows(canvas: Canvas, text: string, lines: number): string[] {
  const rows = tailRows(canvas, text);
  return lines > rows.length ? [cutRow(canvas, lines - rows.length), ...rows] : rows;
}

/** The output of the person's own command: whole if it fits, and otherwise both of its ends. */
export function ownRows(canvas: Canvas, text: string, lines: number): string[] {
  const { head, tail } = OWN_LINES;
  const all = text.trim() ? text.trimEnd().split("\n") : [];
  const rowsOf = (some: string[]): string[] => some.map((line) => `  ${inert(lastState(line))}`);
  if (lines <= head + tail + 1) return rowsOf(all);
  const [start, end] = [all.slice(0, head), all.slice(head).slice(-tail)];
  return [...rowsOf(start), cutRow(canvas, lines - start.length - end.length), ...rowsOf(end)];
}
