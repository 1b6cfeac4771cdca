/**
 * Folding a whole log would be slow. A probe is a pattern that finds, in raw bytes, every spelling that folds to a word.
 * It may match too much, as what it finds is then folded and checked. It must never match too little.
 */
import { isAscii } from "node:buffer";
import { escapeRegExp } from "../../core/text.ts";
import { fold } from "./fold.ts";

/** Bytes, and what is known of the characters in them. */
export interface RawText {
  /** The bytes as Latin-1, for a pattern to run on. */
  text: string;
  isAscii: boolean;
  hasEscapes: boolean;
  /** The characters whose UTF-8 starts with this byte; undefined if there are too many to list. */
  startingWith(byte: number): string[] | undefined;
}

/** Gives the pattern for a word in these bytes. It is global, so its user sets `lastIndex`. */
export type Probe = (raw: RawText) => RegExp;

/** A character, and what it folds to, taken apart. */
interface Source {
  character: string;
  letters: string[];
  marks: string[];
}

/** The characters that can stand for one letter of a word. */
interface Step {
  starting: string[];
  /** One such as ß or ﬁ gives several letters. It is consumed at the first, and the later ones look back at it. */
  continuing: string[];
  /** What may follow the letter, in any order. */
  marks: string[];
}

type Range = [from: number, to: number];

const LONGEST_PROBE = 16;
/** The code points that may have another case or form. The gaps hold ideographs, private use and Hangul syllables. */
const FOLDED_RANGES: Range[] = [
  [0, 0x3400],
  [0xa000, 0xac00],
  [0xf900, 0x20000],
  [0x2f800, 0x2fb00],
];
/** These are most of all such characters, so they are looked at only for a Korean word. */
const HANGUL_SYLLABLES: Range[] = [[0xac00, 0xd800]];
const MOST_LISTED = 200;
const PAGE = 256;
const DOT_ABOVE = "\u0307";
/** The escapes of control codes, as in coloured output, hide no letter. */
const ESCAPE = /\\u(?!00[01])/;

export function rawText(bytes: Buffer): RawText {
  const text = bytes.toString("latin1");
  const lists = new Map<number, string[] | undefined>();
  function list(byte: number): string[] | undefined {
    const places: number[] = [];
    for (let at = bytes.indexOf(byte); at >= 0; at = bytes.indexOf(byte, at + 1)) {
      if (places.push(at) > MOST_LISTED) return undefined;
    }
    const size = byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
    return places.map((at) => bytes.toString("utf8", at, at + size));
  }
  return {
    text,
    isAscii: isAscii(bytes),
    hasEscapes: text.includes("\\u") && ESCAPE.test(text),
    startingWith: (byte) => (lists.has(byte) ? lists : lists.set(byte, list(byte))).get(byte),
  };
}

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

function takeApart(parts: string): Omit<Source, "character"> {
  return { letters: parts.match(/\P{M}/gu) ?? [], marks: parts.match(/\p{M}/gu) ?? [] };
}

let common: Map<string, Source[]> | undefined;
let syllables: Map<string, Source[]> | undefined;

/** The other characters that fold to something with this letter in it. For "", those that fold to marks alone. */
function sourcesOf(letter: string): Source[] {
  common ??= sourcesIn(FOLDED_RANGES);
  if (/\p{Script=Hangul}/u.test(letter)) syllables ??= sourcesIn(HANGUL_SYLLABLES);
  return [...(common.get(letter) ?? []), ...(syllables?.get(letter) ?? [])];
}

function sourcesIn(ranges: Range[]): Map<string, Source[]> {
  const byLetter = new Map<string, Source[]>();
  const codes = new Array<number>(PAGE);
  for (const [from, to] of ranges) {
    for (let first = from; first < to; first += PAGE) {
      for (let index = 0; index < PAGE; index++) codes[index] = first + index;
      const page = String.fromCodePoint(...codes);
      if (page.toUpperCase().normalize("NFKD") === page && page.toLowerCase() === page) continue;
      // One call for the page is much faster than one for each character.
      const characters = [...page].filter((character) => character !== "\n");
      const folded = fold(characters.join("\n")).normalize("NFD").split("\n");
      characters.forEach((character, index) => {
        if (folded[index] === character) return;
        const source = { character, ...takeApart(folded[index] ?? "") };
        for (const letter of source.letters.length ? new Set(source.letters) : [""]) {
          if (!byLetter.get(letter)?.push(source)) byLetter.set(letter, [source]);
        }
      });
    }
  }
  return byLetter;
}
