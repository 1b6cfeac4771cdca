/** Text measured in the cells of a terminal. */
import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

const segmenter = new Intl.Segmenter();

/** The characters of a text as a person counts them. */
export const graphemes = (text: string): string[] => Array.from(segmenter.segment(text), ({ segment }) => segment);

export const widthOf = (text: string): number => stringWidth(text);

/** One row of at most this width, ending in an ellipsis if it was cut. */
export function fit(line: string, width: number): string {
  const row = line.slice(0, width * 16).replaceAll("\t", "  ");
  return widthOf(row) <= width ? row : cliTruncate(row, width);
}

/** A line broken between words. The first row starts with `lead`, and the others with `hang`. */
export function wrap(line: string, width: number, lead = "", hang = " ".repeat(widthOf(lead))): string[] {
  const room = Math.max(8, width - widthOf(lead));
  const text = line.replaceAll("\t", "  ");
  const rows = widthOf(text) <= room ? [text] : wrapAnsi(text, room, { hard: true }).split("\n");
  return rows.map((row, index) => (index ? hang : lead) + row);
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
