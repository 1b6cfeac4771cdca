/** Searches a whole log, newest first, in flat memory. It scans raw bytes, and parses only the lines that may match. */

import { spoken } from "../../context/transcript.ts";
import type { Entry } from "../../core/entries.ts";
import { escapeRegExp } from "../../core/text.ts";
import { blocksBackward, type Line, parseLine } from "../../store/log-reader.ts";

export interface Hit extends Line {
  entry: Entry;
  who: string;
  text: string;
  /** Where in the text the first word is. */
  at: number;
  /** The turns that were undone, as far back as the search has come. */
  undone: ReadonlySet<string>;
}

const NEWLINE = 10;
/** How the line of an undo ends. */
const UNDO_MARK = Buffer.from('"reason":"undo"}');
const BLOCKS_BETWEEN_PAUSES = 128;
const LONGEST_PROBE = 40;

const asBytes = (text: string): string => escapeRegExp(Buffer.from(text).toString("latin1"));
const asEscapes = (text: string): string =>
  text
    .split("")
    .map((unit) => `\\\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

/** A pattern for a word as it stands in a log's bytes: in either case, as JSON escapes it, also twice over. */
function rawPattern(word: string): RegExp {
  const characters = [...word].slice(0, LONGEST_PROBE).map((character) => {
    if (/["\\/]/.test(character)) return `\\\\{0,3}${escapeRegExp(character)}`;
    if (character <= "~") return escapeRegExp(character);
    const cases = [character, character.toLowerCase(), character.toUpperCase(), character.toUpperCase().toLowerCase()];
    if (cases.includes("σ")) cases.push("ς");
    return `(?:${[...new Set(cases)].flatMap((each) => [asBytes(each), asEscapes(each)]).join("|")})`;
  });
  return new RegExp(characters.join(""), "gi");
}

/** Yields the entries that hold every word of the query, in any letter case, before the offset `to`. */
export async function* searchLog(
  log: string,
  query: string,
  options: { to?: number; signal?: AbortSignal } = {},
): AsyncGenerator<Hit> {
  const words = query
    .split(/\s+/)
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const probes = words.map(rawPattern);
  const exact = words.map((word) => new RegExp(escapeRegExp(word), "iu"));
  const undone = new Set<string>();
  let blocks = 0;
  for (const { bytes, offset } of words.length ? blocksBackward(log, { to: options.to }) : []) {
    for (const turn of undoneIn(bytes)) undone.add(turn);
    for (const [start, end] of candidateLines(bytes, probes).reverse()) {
      const entry = parseLine(bytes.toString("utf8", start, end));
      const said = typeof entry === "object" && spoken(entry);
      if (said && exact.every((word) => word.test(said.text)))
        yield { entry, offset: offset + start, ...said, undone, at: said.text.search(exact[0] ?? "") };
    }
    if (++blocks % BLOCKS_BETWEEN_PAUSES) continue;
    await new Promise(setImmediate);
    options.signal?.throwIfAborted();
  }
}

function* undoneIn(bytes: Buffer): Generator<string> {
  for (let at = bytes.indexOf(UNDO_MARK); at >= 0; at = bytes.indexOf(UNDO_MARK, at + 1)) {
    const entry = parseLine(bytes.toString("utf8", bytes.lastIndexOf(NEWLINE, at) + 1, at + UNDO_MARK.length));
    if (typeof entry === "object" && entry.kind === "exclude") yield entry.turn;
  }
}

/** The lines of a block in which every probe matches. The probes leapfrog, so the rarest sets the pace. */
function candidateLines(bytes: Buffer, probes: RegExp[]): [number, number][] {
  const raw = bytes.toString("latin1");
  const lines: [number, number][] = [];
  let start = 0;
  for (let index = 0, agreeing = 0; ; index = (index + 1) % probes.length) {
    const probe = probes[index] as RegExp;
    probe.lastIndex = start;
    const at = probe.exec(raw)?.index;
    if (at === undefined) return lines;
    const lineStart = bytes.lastIndexOf(NEWLINE, at) + 1;
    agreeing = lineStart === start ? agreeing + 1 : 1;
    start = lineStart;
    if (agreeing < probes.length) continue;
    const end = bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
    lines.push([start, end]);
    [start, agreeing] = [end, 0];
  }
}
