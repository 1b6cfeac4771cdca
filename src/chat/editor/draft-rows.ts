/** Lays a draft out in rows, and finds the cell of its cursor. */
import { inert } from "../../core/text.ts";
import { graphemes, widthOf } from "../terminal/cells.ts";
import { type Draft, outsidePastes } from "./draft.ts";

interface Row {
  /** Where it starts in the draft. */
  start: number;
  characters: string[];
}

/** Only this much text on each side of the cursor is laid out, so that a key costs the same in a huge draft. */
const REACH = 1500;

const shown = (text: string): string => inert(text).replaceAll("\t", "  ");

function rowsOf({ text, cursor }: Draft, width: number): Row[] {
  let start = Math.max(0, Math.floor(cursor / REACH - 1) * REACH);
  const rows: Row[] = [];
  for (const line of text.slice(start, cursor + REACH).split("\n")) {
    let row: Row = { start, characters: [] };
    let used = 0;
    for (const character of graphemes(line)) {
      const cells = widthOf(shown(character));
      if (used + cells > width) {
        const carried = row.characters.splice(row.characters.lastIndexOf(" ") + 1 || row.characters.length);
        rows.push(row);
        row = { start: start - carried.join("").length, characters: carried };
        used = widthOf(shown(carried.join("")));
      }
      row.characters.push(character);
      used += cells;
      start += character.length;
    }
    rows.push(row);
    start++;
  }
  return rows;
}

function cursorIn(rows: Row[], { text, cursor }: Draft): { x: number; y: number } {
  const y = rows.findLastIndex(({ start }) => start <= cursor);
  return { x: widthOf(shown(text.slice(rows[y]?.start, cursor))), y };
}

/** At most `height` rows around the cursor. */
export function draftRows(
  draft: Draft,
  width: number,
  height: number,
): { rows: string[]; cursor: { x: number; y: number } } {
  const rows = rowsOf(draft, width);
  const { x, y } = cursorIn(rows, draft);
  const top = Math.max(0, Math.min(y - (height >> 1), rows.length - height));
  return {
    rows: rows.slice(top, top + height).map(({ characters }) => shown(characters.join(""))),
    cursor: { x, y: y - top },
  };
}

/** The draft with its cursor one row up or down, or undefined if there is no such row. */
export function movedByRow(draft: Draft, step: 1 | -1, width: number): Draft | undefined {
  const rows = rowsOf(draft, width);
  const { x, y } = cursorIn(rows, draft);
  const row = rows[y + step];
  if (!row) return undefined;
  const nextStart = rows[y + step + 1]?.start;
  let cursor = row.start;
  let used = 0;
  for (const character of row.characters) {
    used += widthOf(shown(character));
    if (used > x || cursor + character.length === nextStart) break;
    cursor += character.length;
  }
  return { ...draft, cursor: outsidePastes(draft, cursor) };
}
