/**
 * Turns a command's output into the text that a terminal would be left showing, in flat memory.
 *
 * Rows are latin1 strings with one character for each byte, so what is not redrawn passes through unchanged.
 */
import { redact } from "../core/secrets.ts";

/** How much of the newest output can still be redrawn. */
const HELD_BYTES = 8 * 1024;
const FARTHEST_COLUMN = 1000;
const [BACKSPACE, NEWLINE, RETURN, ESCAPE] = [8, 10, 13, 27];
/** In turn: a line end, a cursor code, a CSI sequence, a string such as OSC, and any other escape. */
const CONTROL =
  /\r?\n|[\r\x08]|\x1b\[([0-?]{0,64})[ -/]{0,4}([@-~])|\x1b[\]P_^X][^\x07\x1b\n]{0,4096}(?:\x07|\x1b\\)|\x1b(?:[ -/]{0,4}[0-~])?/g;
/** A sequence or a character whose rest is in the next chunk. */
const UNFINISHED =
  /(?:\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]P_^X][^\x07\x1b\n]{0,4096}\x1b?|[ -/]{0,4})|[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/;

export interface Screen {
  write(chunk: Buffer): void;
  /** What is shown and not yet passed on. */
  held(): Buffer;
  /** Passes on all that is shown. Later output goes below it. */
  settle(): void;
}

const startsCharacter = (text: string, at: number): boolean => (text.charCodeAt(at) & 0xc0) !== 0x80;

function widthOf(text: string): number {
  let width = 0;
  for (let at = 0; at < text.length; at++) if (startsCharacter(text, at)) width++;
  return width;
}

function offsetOf(text: string, column: number): number {
  for (let at = 0, left = column; at < text.length; at++) if (startsCharacter(text, at) && left-- === 0) return at;
  return text.length;
}

/** A screen whose rows go to `pass` once they are too old to change. A chunk is valid only during that call. */
export function openScreen(secrets: readonly string[], pass: (chunk: Buffer) => void): Screen {
  const keys = secrets.map((secret) => Buffer.from(secret).toString("latin1"));
  /** The newest plain output. It is split into rows only when a control code comes. */
  const plain = Buffer.allocUnsafe(HELD_BYTES);
  let plainBytes = 0;
  let rows = [""];
  let row = 0;
  /** Undefined at the end of the row, so that adding text needs no counting. */
  let column: number | undefined;
  let saved = { row: 0, column: 0 };
  let unfinished = "";
  /** The start of the first row has been passed on, so a redraw of it needs a new line. */
  let isRowCut = false;

  const line = (): string => rows[row] ?? "";
  const cursor = (): number => column ?? widthOf(line());
  const shown = (): string => rows.join("\n") + plain.toString("latin1", 0, plainBytes);

  function send(bytes: Buffer): void {
    if (!bytes.length) return;
    isRowCut = bytes.at(-1) !== NEWLINE;
    pass(bytes);
  }

  /** Replaces the columns from `from` up to `to`. */
  function replace(from: number, to: number, text: string): void {
    if (isRowCut && row === 0) send(Buffer.from("\n"));
    // A key that is partly overwritten could no longer be found.
    const old = redact(line(), keys);
    const padding = " ".repeat(text ? Math.max(0, from - widthOf(old)) : 0);
    rows[row] = old.slice(0, offsetOf(old, from)) + padding + text + old.slice(offsetOf(old, to));
  }

  function print(text: string): void {
    if (!text) return;
    if (column === undefined) {
      rows[row] += text;
      return;
    }
    const end = column + widthOf(text);
    replace(column, end, text);
    column = end < widthOf(line()) ? end : undefined;
  }

  function moveTo(toRow: number, toColumn: number): void {
    row = Math.max(0, Math.min(toRow, rows.length - 1));
    column = Math.max(0, Math.min(toColumn, Math.max(FARTHEST_COLUMN, line().length)));
  }

  function eraseInRow(mode: number): void {
    column = cursor();
    if (mode === 1) replace(0, column + 1, " ".repeat(column + 1));
    else replace(mode ? 0 : column, Infinity, "");
  }

  /** Clearing the screen starts a new page, as the old one is still there to scroll back to. */
  function newPage(): void {
    row = rows.length - 1;
    if (line()) rows[++row] = "";
    column = undefined;
  }

  function obey(code: string, parameters: string): void {
    const given = Number.parseInt(parameters, 10) || 0;
    const steps = given || 1;
    if (code === "A") moveTo(row - steps, cursor());
    else if (code === "B") moveTo(row + steps, cursor());
    else if (code === "C") moveTo(row, cursor() + steps);
    else if (code === "D") moveTo(row, cursor() - steps);
    else if (code === "E") moveTo(row + steps, 0);
    else if (code === "F") moveTo(row - steps, 0);
    else if (code === "G") moveTo(row, steps - 1);
    else if (code === "K") eraseInRow(given);
    else if (code === "s") saved = { row, column: cursor() };
    else if (code === "u" && !parameters) moveTo(saved.row, saved.column);
    else if (code === "H" || code === "f" || (code === "J" && given)) newPage();
    else if (code === "J") {
      eraseInRow(0);
      rows.length = row + 1;
    }
  }

  function draw(text: string): void {
    let at = 0;
    for (const { 0: control, 1: parameters = "", 2: code, index } of text.matchAll(CONTROL)) {
      print(text.slice(at, index));
      at = index + control.length;
      if (code) obey(code, parameters);
      else if (control === "\r") column = 0;
      else if (control === "\b") obey("D", "");
      else if (control === "\x1b7") obey("s", "");
      else if (control === "\x1b8") obey("u", "");
      else if (control.endsWith("\n")) {
        rows[++row] ??= "";
        column = line() ? 0 : undefined;
      }
    }
    print(text.slice(at));
  }

  function scroll(): void {
    let first = rows.length;
    for (let size = 0; first > 0 && size <= HELD_BYTES; ) size += (rows[--first]?.length ?? 0) + 1;
    if (first) send(Buffer.from(`${rows.splice(0, first).join("\n")}\n`, "latin1"));
    row = Math.max(0, row - first);
    saved.row -= first;
    if (rows.some(({ length }) => length > HELD_BYTES)) settle();
  }

  function settle(): void {
    const isAtEnd = column === undefined && row === rows.length - 1;
    send(Buffer.from(shown(), "latin1"));
    [rows, row, plainBytes, column] = [[""], 0, 0, isAtEnd ? undefined : 0];
  }

  /** Passes on all but the end of a large chunk, with no copy. */
  function scrollPlain(chunk: Buffer): void {
    if (rows.length > 1 || rows[0]) settle();
    send(plain.subarray(0, plainBytes));
    const cut = chunk.indexOf(NEWLINE, chunk.length - HELD_BYTES) + 1 || chunk.length;
    send(chunk.subarray(0, cut));
    plainBytes = chunk.copy(plain, 0, cut);
  }

  return {
    write(chunk) {
      const isAppending = !unfinished.startsWith("\x1b") && column === undefined && row === rows.length - 1;
      const isPlain = isAppending && !chunk.includes(ESCAPE) && !chunk.includes(RETURN) && !chunk.includes(BACKSPACE);
      if (isPlain && unfinished) [rows[row], unfinished] = [line() + unfinished, ""];
      if (isPlain && chunk.length >= HELD_BYTES) return scrollPlain(chunk);
      if (isPlain && plainBytes + chunk.length <= HELD_BYTES) {
        plainBytes += chunk.copy(plain, plainBytes);
        return;
      }
      const text = plain.toString("latin1", 0, plainBytes) + unfinished + chunk.toString("latin1");
      plainBytes = 0;
      unfinished = isPlain ? "" : (UNFINISHED.exec(text.slice(-HELD_BYTES))?.[0] ?? "");
      draw(text.slice(0, text.length - unfinished.length));
      scroll();
    },
    held: () => Buffer.from(shown(), "latin1"),
    settle,
  };
}
