/** The few words that say what a call found, and what a run of reads and searches did. */
import { describeArguments } from "../../core/describe.ts";
import { count, formatDuration, grouped } from "../../core/format.ts";
import { asObject, asString, parseJson } from "../../core/json.ts";

interface Call {
  name: string;
  arguments: string;
}

export interface Found {
  amount: number;
  unit: "line" | "result";
  /** The output was cut short, so there are more than these. */
  hasMore: boolean;
}

/** A read or a search that worked. */
export interface Look {
  call: Call;
  found?: Found;
  ms?: number;
}

/** Reads and searches that follow each other, and the time that the model thought between them. */
export interface Run {
  looks: readonly Look[];
  thoughtMs: number;
}

export const NO_RUN: Run = { looks: [], thoughtMs: 0 };

const SHORTEST_TOLD_MS = 1000;
const NOTHING = /^Nothing found\./;
/** A tool's own remark, on a line of its own. */
const REMARK = /^\[.*\]$/;
const READ_REMARK = /^\[(The file |This line is longer|This page ).*\]$/;

/** A duration if it was long enough to notice, and otherwise "". */
export const noticeableTime = (ms = 0): string => (ms < SHORTEST_TOLD_MS ? "" : formatDuration(ms));

/** Whether a call only looks, so that it may fold into a run. */
export const isLook = ({ name }: Call): boolean => ["read_file", "search_files", "search_history"].includes(name);

/** How much a read or a search gave, judging by its output. */
export function foundBy(call: Call, output: string): Found | undefined {
  if (!isLook(call)) return undefined;
  const lines = output.replace(/\n$/, "").split("\n");
  if (call.name === "read_file") {
    if (/^Image, image\/.*\.$/.test(output)) return undefined;
    return { amount: lines.filter((line) => !READ_REMARK.test(line)).length, unit: "line", hasMore: false };
  }
  if (NOTHING.test(output)) return { amount: 0, unit: "result", hasMore: false };
  const results = lines.filter((line) => !REMARK.test(line) && resultPattern(call).test(line));
  return { amount: results.length, unit: "result", hasMore: lines.some((line) => REMARK.test(line)) };
}

/** Tells a result from a heading, or from the lines around a match. */
function resultPattern(call: Call): RegExp {
  if (call.name === "search_history") return /^\[(\d{4}-|no date)/;
  return asObject(parseJson(call.arguments)).context ? /^(?:(?!-\d+-).)*?:\d+:/ : /./;
}

/** "12 lines", "200+ results" or "nothing found". */
export function describeFound({ amount, unit, hasMore }: Found): string {
  if (!amount && unit === "result") return hasMore ? "incomplete" : "nothing found";
  return hasMore ? `${grouped(amount)}+ ${unit}s` : count(amount, unit);
}

/** A run as its counts, such as "Read 2 files, searched once (5 results)", and as what it was about. */
export function describeRun(looks: readonly Look[]): { counts: string; subjects: string } {
  const reads = looks.filter(({ call }) => call.name === "read_file");
  const searches = looks.filter((look) => !reads.includes(look));
  const files = new Set(reads.map(({ call }) => asString(asObject(parseJson(call.arguments)).path)));
  const results = describeFound({
    amount: searches.reduce((sum, { found }) => sum + (found?.amount ?? 0), 0),
    unit: "result",
    hasMore: searches.some(({ found }) => found?.hasMore),
  });
  const counts = [
    files.size && `read ${count(files.size, "file")}`,
    searches.length && `searched ${searches.length === 1 ? "once" : `${searches.length} times`} (${results})`,
  ]
    .filter(Boolean)
    .join(", ");
  const subjects = new Set(looks.map(({ call }) => describeArguments(call.arguments, 60)));
  return {
    counts: counts.replace(/^./, (first) => first.toUpperCase()),
    subjects: [...subjects].filter(Boolean).join(", "),
  };
}
