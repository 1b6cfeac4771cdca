/** The reverse of folding: which characters fold to a given letter. The table is built on first use. */
import { fold } from "./fold.ts";

/** A character, and the letters and accent marks that it folds to. */
interface Source {
  character: string;
  letters: string[];
  marks: string[];
}

type Range = [from: number, to: number];

/** The code points that may have another case or form. The gaps hold ideographs, private use and Hangul syllables. */
const FOLDED_RANGES: Range[] = [
  [0, 0x3400],
  [0xa000, 0xac00],
  [0xf900, 0x20000],
  [0x2f800, 0x2fb00],
];
/** There are 11,000 of these, so they are listed only when a Korean word is searched for. */
const HANGUL_SYLLABLES: Range[] = [[0xac00, 0xd800]];
const PAGE = 256;

export function takeApart(parts: string): Omit<Source, "character"> {
  return { letters: parts.match(/\P{M}/gu) ?? [], marks: parts.match(/\p{M}/gu) ?? [] };
}

let common: Map<string, Source[]> | undefined;
let syllables: Map<string, Source[]> | undefined;

/** The other characters that fold to something with this letter in it. For "", those that fold to marks alone. */
export function sourcesOf(letter: string): Source[] {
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
