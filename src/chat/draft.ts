/** The text being typed, and the readline edits on it. The cursor is always between two graphemes. */
import type { Input } from "./bindings.ts";
import { graphemes } from "./cells.ts";

export interface Draft {
  text: string;
  cursor: number;
  /** What Ctrl+Y puts back. */
  cut: string;
}

/** Stands in the draft for a long paste. */
export const FOLDED_PASTE = /\[paste #\d+: [\d,]+ \w+\]/g;
const ENDS_IN_PASTE = new RegExp(`${FOLDED_PASTE.source}$`);
const STARTS_WITH_PASTE = new RegExp(`^${FOLDED_PASTE.source}`);
/** More than any grapheme or word needs. */
const NEARBY = 200;

/** A draft with the cursor at its end. */
export const draftOf = (text: string, cut = ""): Draft => ({ text, cursor: text.length, cut });

const before = ({ text, cursor }: Draft): string => text.slice(Math.max(0, cursor - NEARBY), cursor);
const behind = ({ text, cursor }: Draft): string => text.slice(cursor, cursor + NEARBY);
const lengthOf = (pattern: RegExp, text: string): number => pattern.exec(text)?.[0].length ?? 0;

const PLACES = {
  left: (draft) =>
    draft.cursor - (lengthOf(ENDS_IN_PASTE, before(draft)) || (graphemes(before(draft)).at(-1)?.length ?? 0)),
  right: (draft) =>
    draft.cursor + (lengthOf(STARTS_WITH_PASTE, behind(draft)) || (graphemes(behind(draft))[0]?.length ?? 0)),
  wordLeft: (draft) =>
    draft.cursor -
    (lengthOf(ENDS_IN_PASTE, before(draft)) || lengthOf(/[\p{L}\p{M}\p{N}]*[^\p{L}\p{N}]*$/u, before(draft))),
  wordRight: (draft) => draft.cursor + lengthOf(/^[^\p{L}\p{N}]*[\p{L}\p{M}\p{N}]*/u, behind(draft)),
  space: (draft) => draft.cursor - (lengthOf(ENDS_IN_PASTE, before(draft)) || lengthOf(/\S*\s*$/, before(draft))),
  lineStart: ({ text, cursor }) => (cursor ? text.lastIndexOf("\n", cursor - 1) + 1 : 0),
  lineEnd: ({ text, cursor }) => `${text}\n`.indexOf("\n", cursor),
} satisfies Record<string, (draft: Draft) => number>;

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
  const middle = draft.cursor === PLACES.lineEnd(draft) ? { ...draft, cursor: PLACES.left(draft) } : draft;
  const [from, to] = [PLACES.left(middle), PLACES.right(middle)];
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
      return { ...draft, cursor: PLACES[action](draft) };
    case "deleteBack":
      return replaceTo(draft, PLACES.left(draft), "");
    case "deleteForward":
    case "deleteOrQuit":
      return replaceTo(draft, PLACES.right(draft), "");
    case "cutWordBack":
      return cutTo(draft, PLACES.wordLeft(draft));
    case "cutToSpace":
      return cutTo(draft, PLACES.space(draft));
    case "cutWordForward":
      return cutTo(draft, PLACES.wordRight(draft));
    case "cutToStart":
      return cutTo(draft, PLACES.lineStart(draft));
    case "cutToEnd":
      return cutTo(draft, Math.max(PLACES.lineEnd(draft), draft.cursor + 1));
    case "transpose":
      return transpose(draft);
    default:
      return undefined;
  }
}
