/** The text being typed, and the readline edits on it. The cursor is always between two graphemes. */

import { graphemes } from "../terminal/cells.ts";
import type { Input } from "./bindings.ts";

export interface Draft {
  text: string;
  cursor: number;
  /** What Ctrl+Y puts back. */
  cut: string;
}

/** Stands in the draft for a long paste. */
export const FOLDED_PASTE = /\[paste #\d+: [\d,]+ \w+\]/g;
/** An edit looks at this much text on each side of the cursor, which is more than any character or word needs. */
const NEARBY = 200;

/** A draft with the cursor at its end. */
export const draftOf = (text: string, cut = ""): Draft => ({ text, cursor: text.length, cut });

const before = ({ text, cursor }: Draft): string => text.slice(Math.max(0, cursor - NEARBY), cursor);
const after = ({ text, cursor }: Draft): string => text.slice(cursor, cursor + NEARBY);
const lengthOf = (pattern: RegExp, text: string): number => pattern.exec(text)?.[0].length ?? 0;

/** A place that falls inside a folded paste moves on to its edge, so that the label is never broken. */
export function outsidePastes({ text, cursor }: Draft, place: number): number {
  const from = Math.max(0, place - NEARBY);
  for (const { index, 0: label } of text.slice(from, place + NEARBY).matchAll(FOLDED_PASTE)) {
    const start = from + index;
    if (start < place && place < start + label.length) return place < cursor ? start : start + label.length;
  }
  return place;
}

/** How far each motion takes the cursor. */
const MOTIONS = {
  left: (draft) => -(graphemes(before(draft)).at(-1)?.length ?? 0),
  right: (draft) => graphemes(after(draft))[0]?.length ?? 0,
  wordLeft: (draft) => -lengthOf(/[\p{L}\p{M}\p{N}]*[^\p{L}\p{N}]*$/u, before(draft)),
  wordRight: (draft) => lengthOf(/^[^\p{L}\p{N}]*[\p{L}\p{M}\p{N}]*/u, after(draft)),
  space: (draft) => -lengthOf(/\S*\s*$/, before(draft)),
  lineStart: ({ text, cursor }) => (cursor ? text.lastIndexOf("\n", cursor - 1) + 1 - cursor : 0),
  lineEnd: ({ text, cursor }) => `${text}\n`.indexOf("\n", cursor) - cursor,
} satisfies Record<string, (draft: Draft) => number>;

const placeOf = (draft: Draft, motion: keyof typeof MOTIONS): number =>
  outsidePastes(draft, draft.cursor + MOTIONS[motion](draft));

/** The draft with the text between the cursor and a place replaced. */
export function replaceTo(draft: Draft, place: number, text: string): Draft {
  const [from, to] = [Math.min(place, draft.cursor), Math.max(place, draft.cursor)];
  return { ...draft, text: draft.text.slice(0, from) + text + draft.text.slice(to), cursor: from + text.length };
}

const cutTo = (draft: Draft, place: number): Draft => ({
  ...replaceTo(draft, place, ""),
  cut: draft.text.substring(place, draft.cursor) || draft.cut,
});

function transpose(draft: Draft): Draft {
  const middle = draft.cursor === placeOf(draft, "lineEnd") ? { ...draft, cursor: placeOf(draft, "left") } : draft;
  const [from, to] = [placeOf(middle, "left"), placeOf(middle, "right")];
  return replaceTo(
    { ...draft, cursor: from },
    to,
    draft.text.slice(middle.cursor, to) + draft.text.slice(from, middle.cursor),
  );
}

/** The draft after an input, or undefined if that input is no edit. */
export function edited(draft: Draft, { action, text }: Input): Draft | undefined {
  switch (action) {
    case undefined:
      return replaceTo(draft, draft.cursor, text);
    case "newline":
    case "yank":
      return replaceTo(draft, draft.cursor, action === "yank" ? draft.cut : "\n");
    case "left":
    case "right":
    case "wordLeft":
    case "wordRight":
    case "lineStart":
    case "lineEnd":
      return { ...draft, cursor: placeOf(draft, action) };
    case "deleteBack":
      return replaceTo(draft, placeOf(draft, "left"), "");
    case "deleteForward":
    case "deleteOrQuit":
      return replaceTo(draft, placeOf(draft, "right"), "");
    case "cutWordBack":
      return cutTo(draft, placeOf(draft, "wordLeft"));
    case "cutToSpace":
      return cutTo(draft, placeOf(draft, "space"));
    case "cutWordForward":
      return cutTo(draft, placeOf(draft, "wordRight"));
    case "cutToStart":
      return cutTo(draft, placeOf(draft, "lineStart"));
    case "cutToEnd":
      return cutTo(draft, Math.max(placeOf(draft, "lineEnd"), draft.cursor + 1));
    case "transpose":
      return transpose(draft);
    default:
      return undefined;
  }
}
