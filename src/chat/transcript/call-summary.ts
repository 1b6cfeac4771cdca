/** The few words that say what a call found, and what a run of reads and searches did. */
import { describeArguments } from "../../core/describe.ts";
import { count, formatDuration, grouped } from "../../core/format.ts";
import { asObject, asString, parseJson } from "../../core/json.ts";

interface Call {
  name: string;
  arguments: string;
}

interface Found {
  amount: number;
  unit: "line" | "result";
  /** The output was cut short, so there are more than these. */
  hasMore: boolean;
}

/** A read or a search that worked. */
export interface Lookup {
  call: Call;
  found?: Found;
  ms?: number;
  /** What it was about, and the file if it was a read. A run is described for every frame, so they are worked out once. */
  subject: string;
  path?: string;
}

/** Reads and searches that follow each other, and the time that the model thought between them. */
export interface Run {
  lookups: readonly Lookup[];
  thoughtMs: number;
}

export const NO_RUN: Run = { lookups: [], thoughtMs: 0 };

const LOOKUP_TOOLS = ["read_file", "search_files", "search_history"];
const SHORTEST_TOLD_MS = 1000;
const NOTHING = /^Nothing found\./;
/** A tool's own remark, on a line of its own. */
const REMARK = /^\[.*\]$/;
const READ_REMARK = /^\[(The file |This line is longer|This page ).*\]$/;

/** A duration if it was long enough to notice, and otherwise "". */
export const noticeableTime = (ms = 0): string => (ms < SHORTEST_TOLD_MS ? "" : formatDuration(ms));

/** The call as a lookup, or undefined if it does more than read or search. */
export function asLookup(call: Call, output: string, ms?: number): Lookup | undefined {
  if (!LOOKUP_TOOLS.includes(call.name)) return undefined;
  const path = call.name === "read_file" ? asString(asObject(parseJson(call.arguments)).path) : undefined;
  return { call, found: foundBy(call, output), ms, subject: describeArguments(call.arguments, 60), path };
}

/** How much a read or a search gave, judging by its output. */
function foundBy(call: Call, output: string): Found | undefined {
  const lines = output.replace(/\n$/, "").split("\n");
  if (call.name === "read_file") {
    if (/^Image, image\/.*\.$/.test(output)) return undefined;
    return { amount: lines.filter((line) => !READ_REMARK.test(line)).length, unit: "line", hasMore: false };
  }
  if (NOTHING.test(output)) return { amount: 0, unit: "result", hasMore: false };
  const result = resultPattern(call);
  const results = lines.filter((line) => !REMARK.test(line) && result.test(line));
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
export function describeRun(lookups: readonly Lookup[]): { counts: string; subjects: string } {
  const searches = lookups.filter(({ path }) => path === undefined);
  const files = new Set(lookups.flatMap(({ path }) => path ?? []));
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
  const subjects = new Set(lookups.map(({ subject }) => subject));
  return {
    counts: counts.replace(/^./, (first) => first.toUpperCase()),
    subjects: [...subjects].filter(Boolean).join(", "),
  };
}
