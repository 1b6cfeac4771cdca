/** How a call looks, while it runs and in the scrollback. */
import { describeArguments } from "../../core/describe.ts";
import { inert, oneLine } from "../../core/text.ts";
import type { CallLine } from "../state/state.ts";
import { fit, widthOf } from "../terminal/cells.ts";
import type { Theme } from "../terminal/theme.ts";

const SHOWN_OUTPUT_LINES = 3;

/** The styles and the width that rows are made for. A `Chat` is one. */
export interface Canvas {
  theme: Theme;
  screen: { width(): number };
}

/** A progress bar redraws its line with a carriage return, and only its last state is of use. */
export const afterLastReturn = (line: string): string => line.replace(/\r$/, "").replace(/^.*\r/s, "");

/** The last lines of an output, dim and cut to the window. */
export function tailRows({ theme, screen }: Canvas, output: string): string[] {
  const lines = output.slice(-4000).trimEnd().split("\n").slice(-SHOWN_OUTPUT_LINES);
  return output.trim() ? lines.map((line) => theme.dim(fit(`  ${inert(afterLastReturn(line))}`, screen.width()))) : [];
}

/** A call on one row: a mark, the tool, what it is about, and an ending. */
export function callRow({ theme, screen }: Canvas, call: CallLine, mark: string, ending: string): string {
  const start = `${call.agent ? `  ${theme.dim(call.agent)} ` : ""}${mark} ${theme.bold(inert(oneLine(call.name, 64)))} `;
  const end = ending && theme.dim(` · ${ending}`);
  const about = fit(describeArguments(call.arguments, 300), Math.max(4, screen.width() - widthOf(start + end)));
  return fit((start + about).trimEnd() + end, screen.width());
}
