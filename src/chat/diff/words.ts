/** Finds the words that differ between removed lines and the lines that replace them. */
import { diffArrays } from "diff";
import type { DiffLine } from "../../core/diff-lines.ts";

export interface Span {
  text: string;
  isChanged: boolean;
}

const WORD =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|(?:(?![\u2e80-\u9fff])[\p{L}\p{N}\p{M}_])+|\s+|\P{ASCII}[\p{M}\p{Emoji_Modifier}]*(?:\u200d\P{ASCII}\p{M}*)*|./gsu;
/** Lines that share less than this are different lines, and marks on them would be noise. */
const LEAST_SHARED = 0.4;
/** These two bound the work for one line. */
const MOST_EDITS = 60;
const MOST_CANDIDATES = 6;

/** Both lines in spans, and the share that they have in common. */
function compare(before: string, after: string): { sides: Span[][]; shared: number } {
  const changes = diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MOST_EDITS }) ?? [];
  const parts = changes.map((change) => ({ ...change, text: change.value.join("") }));
  const common = parts.flatMap(({ added, removed, text }) => (added || removed ? [] : text)).join("");
  const sides = [parts.filter(({ added }) => !added), parts.filter(({ removed }) => !removed)].map((side) =>
    side.map(({ text, added, removed }, index) => ({
      text,
      // A lone space between two changed words joins them.
      isChanged: added || removed || (text === " " && index > 0 && index < side.length - 1),
    })),
  );
  return { sides, shared: (2 * common.trim().length) / (before.trim().length + after.trim().length || 1) };
}

/** The spans of each line that has a counterpart. Pairs keep their order. */
export function changedWords(lines: DiffLine[]): Map<DiffLine, Span[]> {
  const spans = new Map<DiffLine, Span[]>();
  const changed = lines.filter(({ kind }) => kind !== "note");
  let removed: DiffLine[] = [];
  for (const [index, line] of changed.entries()) {
    if (line.kind === "removed") removed.push(line);
    else if (line.kind !== "added") removed = [];
    else {
      const scores = removed.slice(0, MOST_CANDIDATES).map((old) => ({ old, ...compare(old.text, line.text) }));
      const [best] = scores.sort((a, b) => b.shared - a.shared);
      if (!best || best.shared < LEAST_SHARED) continue;
      // A line that was put in above the true counterpart must not take its place.
      const following = changed[index + 1];
      const isAlone = removed.at(-1) === best.old && following?.kind === "added";
      if (isAlone && compare(best.old.text, following.text).shared > best.shared) continue;
      spans.set(best.old, best.sides[0] ?? []).set(line, best.sides[1] ?? []);
      removed = removed.slice(removed.indexOf(best.old) + 1);
    }
  }
  return spans;
}
