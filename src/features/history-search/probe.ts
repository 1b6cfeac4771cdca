import { escapeRegExp } from "../../core/text.ts";
import type { RawText } from "./raw-text.ts";
import { sourcesOf, takeApart } from "./unfold.ts";

/** Gives the pattern for a word in these bytes. It is global, so its user sets `lastIndex`. */
export type Probe = (raw: RawText) => RegExp;

/** The characters that can stand for one letter of a word. */
interface Step {
  starting: string[];
  /** A character such as ß or ﬁ gives several letters. The step of the first consumes it, and later steps look back. */
  continuing: string[];
  /** The accent marks that may follow the letter, in any order. */
  marks: string[];
}

const LONGEST_PROBE = 16;
const DOT_ABOVE = "\u0307";

/**
 * The probe for a folded word. Most letters have dozens of rare forms, such as ａ and 𝐚, and a pattern with all of them
 * is several times slower. So each text gets a pattern with only the groups of forms that it may hold.
 */
export function probeFor(word: string): Probe {
  const clusters = (word.normalize("NFD").match(/\P{M}\p{M}*/gu) ?? []).slice(0, LONGEST_PROBE);
  const patterns = new Map<string, RegExp>();
  const steps = stepsOf(clusters);
  const groups = byFirstByte(
    steps.flatMap(({ starting, continuing, marks }) => [...starting, ...continuing, ...marks]),
  );
  return (raw) => {
    const firstBytes = (raw.isAscii ? [] : groups)
      .filter(([byte, forms]) => raw.startingWith(byte)?.some((character) => forms.has(character)) ?? true)
      .map(([byte]) => byte);
    const key = `${firstBytes} ${raw.hasEscapes}`;
    const pattern = patterns.get(key) ?? patternOf(steps, (forms) => spellings(forms, firstBytes, raw.hasEscapes));
    patterns.set(key, pattern);
    return pattern;
  };
}

function byFirstByte(characters: string[]): [number, Set<string>][] {
  const groups = new Map<number, Set<string>>();
  for (const character of characters) {
    const [byte = 0] = Buffer.from(character);
    if (byte > 0x7f) groups.set(byte, (groups.get(byte) ?? new Set<string>()).add(character));
  }
  return [...groups];
}

function patternOf(steps: Step[], spell: (characters: string[]) => string[]): RegExp {
  const parts = steps.map((step) => {
    const [behind, marks] = [spell(step.continuing).join("|"), spell(step.marks).join("|")];
    const letter = [...spell(step.starting), ...(behind ? [`(?<=${behind})`] : [])].join("|");
    return `(?:${letter || "[]"})${marks && `(?:${marks})*`}`;
  });
  return new RegExp(parts.join(""), "gi");
}

/** An ASCII character as JSON writes it, also twice over, as in the arguments of a call. */
function asciiPattern(character: string): string {
  if (/["\\/]/.test(character)) return `\\\\{0,3}${escapeRegExp(character)}`;
  return character < " " ? `(?:${character}|\\\\\\\\?(?:b|u00..))` : escapeRegExp(character);
}

/** Patterns for the characters: as ASCII, as UTF-8 that starts with one of the bytes, and as \u escapes. */
function spellings(characters: string[], firstBytes: number[], withEscapes: boolean): string[] {
  const lastBytes = new Map<string, string>();
  for (const bytes of characters.map((character) => Buffer.from(character).toString("latin1"))) {
    const start = bytes.slice(0, -1);
    if (firstBytes.includes(bytes.charCodeAt(0))) lastBytes.set(start, (lastBytes.get(start) ?? "") + bytes.slice(-1));
  }
  const hex = (unit: string): string => unit.charCodeAt(0).toString(16).padStart(4, "0");
  const escapes = characters.map((character) => character.split("").map(hex).join("\\\\\\\\?u")).join("|");
  return [
    ...characters.filter((each) => each <= "\x7f" && !/[a-z]/.test(each)).map(asciiPattern),
    ...[...lastBytes].map(([start, last]) => `${start}[${last}]`),
    ...(withEscapes && escapes ? [`\\\\\\\\?u(?:${escapes})`] : []),
  ];
}

/** The steps for a word, given as its letters, each with its marks. */
function stepsOf(clusters: string[]): Step[] {
  const word = clusters.map(takeApart);
  const last = word.length - 1;
  const marksOfWord = [...word.flatMap(({ marks }) => marks), DOT_ABOVE];
  return word.map(({ letters: [letter = ""], marks }, place) => {
    const [starting, continuing] = [[letter], [] as string[]];
    for (const source of sourcesOf(letter)) {
      for (const index of source.letters.keys()) {
        const start = place - index;
        if (!source.letters.every((each, step) => each === (word[start + step]?.letters[0] ?? each))) continue;
        const isInside = start > 0 && start + source.letters.length <= last;
        if (isInside && !source.marks.every((mark) => marksOfWord.includes(mark))) continue;
        (index && place ? continuing : starting).push(source.character);
      }
    }
    const following = place === last ? [] : letter === "I" ? [...marks, DOT_ABOVE] : marks;
    const variants = sourcesOf("").filter((source) => source.marks.every((mark) => following.includes(mark)));
    return { starting, continuing, marks: [...new Set(following), ...variants.map(({ character }) => character)] };
  });
}
