import type { Tokens } from "marked";
import { widthOf, wrapCell } from "../terminal/cells.ts";
import type { Theme } from "../terminal/theme.ts";

const GAP = "  ";
const NARROWEST_COLUMN = 8;

/** A table in aligned columns. Where those cannot fit, each row becomes a list of "heading: value". */
export function renderTable(
  table: Tokens.Table,
  inline: (text: string) => string,
  width: number,
  theme: Theme,
): string[] {
  const header = table.header.map((cell) => theme.bold(inline(cell.text)));
  const body = table.rows.map((row) => row.map((cell) => inline(cell.text).replace(/<br ?\/?>/gi, "\n")));
  const widths = header.map((title, column) =>
    body.reduce((widest, row) => Math.max(widest, ...(row[column] ?? "").split("\n").map(widthOf)), widthOf(title)),
  );
  const room = width - GAP.length * (widths.length - 1);
  while (widths.reduce((sum, each) => sum + each, 0) > room) {
    const widest = Math.max(...widths);
    if (widest <= NARROWEST_COLUMN) {
      return body.flatMap((row, index) => [
        ...(index ? [""] : []),
        ...row.flatMap((cell, column) => wrapCell(`${header[column]}: ${cell}`, width)),
      ]);
    }
    widths[widths.indexOf(widest)] = Math.min(widest - 1, room);
  }

  function pad(text: string, column: number): string {
    const spare = Math.max(0, (widths[column] ?? 0) - widthOf(text));
    const before = { left: 0, center: spare >> 1, right: spare }[table.align[column] ?? "left"];
    return " ".repeat(before) + text + " ".repeat(spare - before);
  }

  function lines(row: string[]): string[] {
    const cells = row.map((cell, column) => wrapCell(cell, widths[column] ?? 0));
    const height = Math.max(...cells.map((cell) => cell.length));
    return Array.from({ length: height }, (_, line) =>
      cells
        .map((cell, column) => pad(cell[line] ?? "", column))
        .join(GAP)
        .trimEnd(),
    );
  }

  return [...lines(header), theme.dim(widths.map((each) => "─".repeat(each)).join(GAP)), ...body.flatMap(lines)];
}
