/** Replaces exact text in a file's content. It never guesses: a miss is explained, so that the next try works. */
import { count } from "../core/format.ts";
import { explainMiss } from "./edit-miss.ts";
import { isOtherEncoding, transcoded } from "./file-style.ts";

export interface EditArgs {
  path: string;
  old: string;
  new: string;
  all?: boolean;
}

export interface Change {
  after: Buffer;
  report: string;
}

const MOST_PLACES_NAMED = 12;

/** The start of a piece of text, and the position after its end. */
type Span = [start: number, end: number];

/** A string with one character for each byte. Editing in this form keeps all other bytes, whatever the encoding. */
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** The content with the edit made. Throws, with advice for the model, if the edit is unclear or would damage the file. */
export function edit(args: EditArgs, before: Buffer | undefined, mask = (text: string) => text): Change {
  if (!before) throw new Error(`${args.path} does not exist. Create it with write_file.`);
  if (!args.old) throw new Error("old is empty. Give the text to replace, or use write_file.");
  if (args.old === args.new) throw new Error("old and new are the same, so there is nothing to change.");
  const { bytes, restore, isLossless } = transcoded(before);
  if (!isLossless)
    throw new Error(
      `${args.path} is UTF-16 with damaged characters, which an edit would change. Convert it first with iconv.`,
    );
  const isForeign = isOtherEncoding(bytes);
  if (isForeign && /[^\0-\x7f]/.test(args.old + args.new)) {
    throw new Error(
      `${args.path} is not UTF-8 (it may be Windows-1252), so old and new can hold only ASCII: anything else would mix two encodings. Edit the text around such characters, or convert the file first with iconv.`,
    );
  }
  const content = bytes.toString("latin1");
  const matches = findIgnoringCr(content, asBytes(args.old));
  if (!matches.length)
    throw new Error(
      `old was not found in ${args.path}, so nothing was changed. ${explainMiss(withLf(mask(bytes.toString())), withLf(args.old), withLf(args.new))}`,
    );
  if (matches.length > 1 && !args.all) {
    throw new Error(
      `old occurs ${matches.length} times in ${args.path}, at ${linesOf(content, matches)}. Include more of the text around it, or set all to true.`,
    );
  }
  if (!args.all && overlapsItself(content, asBytes(args.old)))
    throw new Error(`old occurs in places that overlap in ${args.path}. Include more of the text around it.`);
  if (isForeign && matches.some(([start]) => mayBeInsideCharacter(content, start))) {
    throw new Error(
      `${args.path} is not UTF-8, and old matches what may be half of a character in it. Start old elsewhere, or convert the file first with iconv.`,
    );
  }
  const { after, changed } = replaced(content, matches, asBytes(args.new));
  return {
    after: restore(Buffer.from(after, "latin1")),
    report: `Edited ${args.path} (${count(matches.length, "place")}), now at ${linesOf(after, changed)}.`,
  };
}

/** Puts the text in place of each match, with the kind of line end that the line there has. */
function replaced(content: string, matches: Span[], text: string): { after: string; changed: Span[] } {
  const withCrlf = text.replace(/\r?\n/g, "\r\n");
  const changed: Span[] = [];
  let after = "";
  let copied = 0;
  let lineEnd = -1;
  for (const [start, end] of matches) {
    if (lineEnd <= start) lineEnd = content.indexOf("\n", start) + 1 || content.length;
    const nearestEnd = content[lineEnd - 1] === "\n" ? lineEnd - 1 : content.lastIndexOf("\n");
    const replacement = content[nearestEnd - 1] === "\r" ? withCrlf : text;
    after += content.slice(copied, start) + replacement;
    changed.push([after.length - replacement.length, after.length]);
    copied = end;
  }
  return { after: after + content.slice(copied), changed };
}

/** For a text that was found once: true if it starts again inside that match. */
function overlapsItself(content: string, text: string): boolean {
  const plain = withLf(content);
  return plain.includes(withLf(text), plain.indexOf(withLf(text)) + 1);
}

/** In Shift JIS, GBK and Big5, the second byte of a character can look like ASCII. */
const mayBeInsideCharacter = (content: string, at: number): boolean =>
  at > 0 && /[\x81-\xfe][@-~]/.test(content.slice(at - 1, at + 1));

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** Where a text occurs in the content, taking CRLF and LF for the same. */
function findIgnoringCr(content: string, text: string): Span[] {
  const plain = withLf(content);
  const wanted = withLf(text);
  let removed = 0;
  let nextCr = content.indexOf("\r\n");
  const inContent = (index: number): number => {
    for (; nextCr >= 0 && nextCr - removed < index; nextCr = content.indexOf("\r\n", nextCr + 2)) removed++;
    return index + removed;
  };
  const matches: Span[] = [];
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + wanted.length)) {
    matches.push([inContent(at), inContent(at + wanted.length)]);
  }
  return matches;
}

/** "line 3" or "lines 3-4, 9": where these spans of the content lie. */
function linesOf(content: string, spans: Span[]): string {
  let line = 1;
  let next = content.indexOf("\n");
  const lineAt = (offset: number): number => {
    for (; next >= 0 && next < offset; next = content.indexOf("\n", next + 1)) line++;
    return line;
  };
  const ranges = spans.slice(0, MOST_PLACES_NAMED).map(([start, end]) => {
    const [first, last] = [lineAt(start), lineAt(Math.max(start, end - 1))];
    return first === last ? `${first}` : `${first}-${last}`;
  });
  const list = [...new Set(ranges)].join(", ") + (spans.length > MOST_PLACES_NAMED ? " and more" : "");
  return `${/^\d+$/.test(list) ? "line" : "lines"} ${list}`;
}
