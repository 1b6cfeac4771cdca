/** The one view of a change to a file: for approvals, for an edit's result and for /diff. */

import { type DiffLine, parseDiff } from "../../core/diff-lines.ts";
import { count } from "../../core/format.ts";
import { inert } from "../../core/text.ts";
import { graphemes, widthOf, wrapText } from "../terminal/cells.ts";
import type { Theme } from "../terminal/theme.ts";
import { changedWords, type Span } from "./words.ts";

interface DiffLimit {
  rows: number;
  /** Ends the sentence that says how much was left out, as in "Ctrl+O shows all". */
  remedy: string;
}

interface FileDiff {
  name: string;
  status: string;
  patch: string;
  note?: string;
}

/** A row of a line, and a row of carets under its changed words. */
interface Row {
  spans: Span[];
  carets: string;
}

const SIGNS: Record<string, string> = { added: "+", removed: "-" };
/** A tab does not look like spaces, as the difference may be the whole change. */
const TAB = "→   ";
/** Words are marked in this many lines, which is more than anyone reads word by word. */
const MOST_MARKED_LINES = 2000;
/** Finding the characters of a long text takes quadratic time, so it is done in pieces. */
const PIECE = /.{1,500}\p{M}*/gsu;

/** A line broken at the edge, so that every space in it stays visible. It stops after `most` rows. */
function breakLine(spans: Span[], room: number, most: number): Row[] {
  let row: Row = { spans: [], carets: "" };
  const rows = [row];
  for (const { text, isChanged } of spans)
    for (const [piece] of text.matchAll(PIECE)) {
      const shown = inert(piece).replaceAll("\t", TAB);
      // Only a piece that crosses the edge is taken apart.
      for (const part of row.carets.length + widthOf(shown) <= room ? [shown] : graphemes(shown)) {
        const cells = widthOf(part);
        if (row.carets.length + cells > room) {
          if (rows.length > most) return rows;
          row = { spans: [], carets: "" };
          rows.push(row);
        }
        const last = row.spans.at(-1);
        if (last?.isChanged === isChanged) last.text += part;
        else row.spans.push({ text: part, isChanged });
        row.carets += (isChanged ? "^" : " ").repeat(cells);
      }
    }
  return rows;
}

/** The rows of as many lines as fit in `most`, and how many lines are not shown whole. */
function drawLines(lines: DiffLine[], width: number, theme: Theme, most: number): { rows: string[]; left: number } {
  const shown = lines.slice(0, Math.max(0, most));
  const words = changedWords(lines.slice(0, Math.min(2 * shown.length, MOST_MARKED_LINES)));
  const digits = `${shown.reduce((highest, { number = 0 }) => Math.max(highest, number), 0)}`.length;
  const gutter = (label: string): string => theme.dim(`  ${label.padStart(digits)}`);
  const room = Math.max(2, width - digits - 5);

  function draw(line: DiffLine, mostRows: number): string[] {
    if (line.kind === "gap") return [gutter("⋮")];
    const paint = line.kind === "added" ? theme.good : line.kind === "removed" ? theme.bad : theme.dim;
    const sign = paint(SIGNS[line.kind] ?? (line.kind === "note" ? "\\" : " "));
    const spans = words.get(line) ?? [{ text: line.text, isChanged: false }];
    return breakLine(spans, room, mostRows).flatMap((row, index) => {
      const text = row.spans.map(({ text, isChanged }) => (isChanged ? theme.marked(text) : text)).join("");
      const drawn = `${gutter(index ? "↪" : `${line.number ?? ""}`)} ${sign} ${paint(text)}`;
      const needsCarets = !theme.hasColour && row.carets.includes("^");
      return needsCarets ? [drawn, `${gutter("")}   ${row.carets.trimEnd()}`] : [drawn];
    });
  }

  const rows: string[] = [];
  for (const [index, line] of shown.entries()) {
    for (const row of draw(line, most - rows.length)) {
      if (rows.length >= most) return { rows, left: lines.length - index };
      rows.push(row);
    }
  }
  return { rows, left: lines.length - shown.length };
}

const remark = (text: string, width: number, theme: Theme): string[] => wrapText(text, width, "  ").map(theme.dim);

/** The unified diff of one file as rows no wider than `width`. Without a limit it is shown whole. */
export const diffRows = (diff: string, width: number, theme: Theme, limit?: DiffLimit): string[] =>
  limitedRows(parseDiff(diff), width, theme, limit);

function limitedRows(lines: DiffLine[], width: number, theme: Theme, limit?: DiffLimit): string[] {
  const { rows, left } = drawLines(lines, width, theme, limit?.rows ?? Number.POSITIVE_INFINITY);
  return left && limit ? [...rows, ...remark(`… ${count(left, "more line")} (${limit.remedy})`, width, theme)] : rows;
}

const FEWEST_ROWS_OF_A_FILE = 20;

/** Each file under a title with its counts. The files share the limit, so that one huge file hides no other. */
export function changesRows(files: FileDiff[], width: number, theme: Theme, limit: DiffLimit): string[] {
  const share = { ...limit, rows: Math.max(FEWEST_ROWS_OF_A_FILE, Math.floor(limit.rows / files.length)) };
  let used = 0;
  return files.flatMap(({ name, status, patch, note }, index) => {
    const lines = parseDiff(patch);
    const [added, removed] = ["added", "removed"].map((kind) => lines.filter((line) => line.kind === kind).length);
    const title = [
      theme.bold(inert(name).replaceAll("\n", "␊")),
      status === "changed" ? "" : theme.dim(status),
      added ? theme.good(`+${added}`) : "",
      removed ? theme.bad(`-${removed}`) : "",
    ];
    const body = limitedRows(lines, width, theme, used < limit.rows ? share : { ...limit, rows: 0 });
    used += body.length;
    return [
      ...(index ? [""] : []),
      ...wrapText(title.filter(Boolean).join(" "), width),
      ...(note ? remark(`This file ${note}.`, width, theme) : []),
      ...body,
    ];
  });
}
