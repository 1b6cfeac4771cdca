/** Text measured in the cells of a terminal. */
import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { LazySegmenter } from "./segmenter.ts";

/** Stands for a space at which no row may end. */
export const KEPT_TOGETHER = "\xa0";
/** Chinese and Japanese have no spaces to break a line at. */
const WITHOUT_SPACES = /[\u2e80-\u9fff]/;
const PRINTABLE_ASCII = /^[ -~]*$/;
const segmenter = new LazySegmenter();

/** The characters of a text as a person counts them. */
export const graphemes = (text: string): string[] => Array.from(segmenter.segment(text), ({ segment }) => segment);

/** The cells that a text fills, not counting its styles. */
export const widthOf = (text: string): number => (PRINTABLE_ASCII.test(text) ? text.length : stringWidth(text));

/** One row of at most this width, ending in an ellipsis if it was cut. */
export function fit(line: string, width: number): string {
  const row = line.slice(0, width * 16).replaceAll("\t", "  ");
  return widthOf(row) <= width ? row : cliTruncate(row, width);
}

/** The end of a line, as much of it as fits in the width. */
export const fitEnd = (line: string, width: number): string =>
  widthOf(line) <= width ? line : cliTruncate(line, width, { position: "start" });

/**
 * A line broken between words. A longer word, such as an address, is left for the terminal to break, so it copies
 * whole. The first row starts with `lead`, and the others with `hang`.
 */
export function wrap(line: string, width: number, lead = "", hang = " ".repeat(widthOf(lead))): string[] {
  const room = Math.max(8, width - widthOf(lead));
  const text = line.replaceAll("\t", "  ");
  const rows = widthOf(text) <= room ? [text] : wrapAnsi(text, room, { hard: WITHOUT_SPACES.test(text) }).split("\n");
  return rows.map((row, index) => (index ? hang : lead) + row.replaceAll(KEPT_TOGETHER, " "));
}

/** Longer lines are left for the terminal to break, as finding the words of a huge one is slow. */
const LONGEST_WRAPPED = 4000;

/** Plain text of any number of lines, wrapped under one lead. */
export function wrapText(text: string, width: number, lead = ""): string[] {
  const hang = " ".repeat(widthOf(lead));
  return text.split("\n").flatMap((line, index) => {
    const start = index ? hang : lead;
    return line.length > LONGEST_WRAPPED ? start + line : wrap(line, width, start);
  });
}

/** Text broken to a width wherever need be, for a column. */
export const wrapCell = (text: string, width: number): string[] =>
  text
    .replaceAll(KEPT_TOGETHER, " ")
    .split("\n")
    .flatMap((line) => (widthOf(line) <= width ? line : wrapAnsi(line, width, { hard: true }).split("\n")));
