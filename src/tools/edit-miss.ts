/** Explains why an edit's old text is not in a file: the nearest lines as they are, and what differs. */
import { distance } from "fastest-levenshtein";
import { REDACTED } from "../core/secrets.ts";
import { clip } from "../core/text.ts";

const MOST_LINES_SHOWN = 60;
const LONGEST_LINE = 400;
/** Comparing by distance is slow, so it is kept for files of an ordinary size. */
const MOST_LINES_COMPARED = 50_000;
const LEAST_LIKENESS = 0.5;

const withoutBlanks = (line: string): string => line.replace(/\s+/g, "");
/** The line without what a model easily gets wrong: blanks, the kind of quotes and dashes, and Unicode forms. */
const loose = (line: string): string =>
  withoutBlanks(
    line
      .normalize("NFKC")
      .replace(/["`‘’“”]/g, "'")
      .replace(/[‐-―]/g, "-")
      .replace(/[\u200b-\u200d]/g, ""),
  );

/** The explanation for the model. All three texts must have LF line ends. */
export function explainMiss(content: string, old: string, replacement: string): string {
  if (old.includes(REDACTED) && content.includes(old))
    return `${REDACTED} stands for a secret that you are not shown. Edit the text around it.`;
  const lines = content.replace(/^\ufeff/, "").split("\n");
  const wanted = old.replace(/^\n+|\n+$/g, "").split("\n");
  const appliedAt = replacement.trim().length > 10 && !old.includes(replacement) ? content.indexOf(replacement) : -1;
  const applied =
    appliedAt < 0
      ? ""
      : `new is there already, at line ${content.slice(0, appliedAt).split("\n").length}, so this edit may have been made. `;
  const start = nearestStart(lines, wanted);
  if (start === undefined) return `${applied}No lines are like it. Read the file again.`;
  const end = endOf(lines, wanted, start);
  const nearest = lines.slice(start, end);
  const shown = nearest.slice(0, MOST_LINES_SHOWN).map((line) => clip(line, LONGEST_LINE));
  const more = nearest.length > shown.length ? `\n[Read on from offset=${start + shown.length + 1}.]` : "";
  const place = nearest.length === 1 ? `line is ${start + 1}` : `lines are ${start + 1}-${end}`;
  return `${applied}${firstDifference(nearest, wanted, start, old)} The nearest ${place}, exactly:\n${shown.join("\n")}${more}`;
}

/** The index of the line where the most similar run starts. */
function nearestStart(lines: string[], wanted: string[]): number | undefined {
  const looseLines = lines.map(loose);
  const looseWanted = wanted.map(loose);
  const places = new Map<string, number[]>(looseWanted.map((line) => [line, []]));
  for (const [index, line] of looseLines.entries()) places.get(line)?.push(index);
  // Each line that is in the file votes for the start that it implies. A long and rare one counts most.
  const votes = new Map<number, number>();
  for (const [offset, line] of looseWanted.entries()) {
    const found = line ? (places.get(line) ?? []) : [];
    for (const index of found.slice(0, 100))
      votes.set(index - offset, (votes.get(index - offset) ?? 0) + line.length / found.length);
  }
  const [best] = [...votes].sort(([, a], [, b]) => b - a);
  if (best && best[1] >= Math.min(8, looseWanted.join("").length / 2)) return Math.max(0, best[0]);

  const longest = looseWanted.reduce((most, line) => (line.length > most.length ? line : most));
  if (!longest || lines.length > MOST_LINES_COMPARED) return undefined;
  const likeness = looseLines.map((line) => {
    if (line.includes(longest)) return 1;
    const [a, b] = [line.slice(0, LONGEST_LINE), longest.slice(0, LONGEST_LINE)];
    return 1 - distance(a, b) / Math.max(a.length, b.length);
  });
  const most = likeness.reduce((a, b) => Math.max(a, b));
  return most < LEAST_LIKENESS ? undefined : Math.max(0, likeness.indexOf(most) - looseWanted.indexOf(longest));
}

/** Where the run ends. The file may have a few lines that old leaves out. */
function endOf(lines: string[], wanted: string[], start: number): number {
  const end = start + wanted.length;
  const last = loose(wanted.at(-1) ?? "");
  const further = lines.slice(end - 1, end + 4).findIndex((line) => loose(line) === last);
  return Math.min(lines.length, end + Math.max(0, further));
}

function firstDifference(nearest: string[], wanted: string[], start: number, old: string): string {
  // old may begin and end in the middle of a line, unless it has a line break there.
  const fits = (line: string, index: number): boolean => {
    const own = nearest[index] ?? "";
    const mayStartInside = index === 0 && !old.startsWith("\n");
    const mayEndInside = index === wanted.length - 1 && !old.endsWith("\n");
    if (mayStartInside) return mayEndInside ? own.includes(line) : own.endsWith(line);
    return mayEndInside ? own.startsWith(line) : own === line;
  };
  const index = wanted.findIndex((line, at) => !fits(line, at));
  const [own, given] = [nearest[index], wanted[index]];
  if (given === undefined) return "The line breaks before or after it differ.";
  if (own === undefined) return "The file ends before old does.";
  const quoted = (line: string): string => JSON.stringify(clip(line, LONGEST_LINE));
  return `Line ${start + index + 1} differs${kindOf(own, given)}: the file has ${quoted(own)} where old has ${quoted(given)}.`;
}

function kindOf(own: string, given: string): string {
  if (own.trimEnd() === given.trimEnd()) return " in blanks at its end";
  if (withoutBlanks(own) === withoutBlanks(given))
    return own.includes("\t") === given.includes("\t") ? " in its blanks" : " in tabs and spaces";
  return loose(own) === loose(given) ? " in characters that look alike" : "";
}
