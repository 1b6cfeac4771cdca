/** Pairs tool calls with their results. Ids may repeat, so a result answers the first open call that has its id. */
import denied from "../../prompts/notes/denied.md?raw";
import interrupted from "../../prompts/notes/interrupted.md?raw";
import notStarted from "../../prompts/notes/not-started.md?raw";
import type {
  Entry,
  PauseEntry,
  ReplyPart,
  SteerEntry,
  ToolCallEntry,
  ToolResultEntry,
  UsageEntry,
  UserEntry,
} from "./entries.ts";
import { fill } from "./text.ts";

interface PairedCall {
  call: ToolCallEntry;
  started: boolean;
  result?: ToolResultEntry;
}

/** One reply and the results of its calls. */
export interface Round {
  kind: "round";
  parts: ReplyPart[];
  calls: PairedCall[];
  /** The pause that its calls wait in, until a person answers it. */
  pause?: PauseEntry;
  /** The counts of the request that got this reply. */
  usage?: UsageEntry;
  changedFiles: string[];
}

export type Step = Round | Extract<Entry, { kind: "user" | "steer" | "note" }>;

/** True for the message that began a turn, and for one that steered it. */
export const isMessage = (step: Step): step is UserEntry | SteerEntry => step.kind === "user" || step.kind === "steer";

/** Groups entries into messages and rounds. A result with no call is dropped. */
export function toSteps(entries: readonly Entry[]): Step[] {
  const steps: Step[] = [];
  let round: Round | undefined;
  let isAnswered = false;
  const openCall = (id: string): PairedCall | undefined =>
    round?.calls.find(({ call, result }) => !result && call.id === id);

  for (const entry of entries) {
    if (entry.kind === "user" || entry.kind === "steer" || entry.kind === "note") {
      steps.push(entry);
      round = undefined;
    } else if (entry.kind === "assistant" || entry.kind === "reasoning" || entry.kind === "tool_call") {
      if (!round || isAnswered) {
        round = { kind: "round", parts: [], calls: [], changedFiles: [] };
        steps.push(round);
        isAnswered = false;
      }
      round.parts.push(entry);
      if (entry.kind === "tool_call") round.calls.push({ call: entry, started: false });
    } else if (entry.kind === "tool_start" || entry.kind === "tool_result") {
      const paired = openCall(entry.id);
      if (paired && entry.kind === "tool_start") paired.started = true;
      if (paired && entry.kind === "tool_result") [paired.result, isAnswered] = [entry, true];
    } else if (round && (entry.kind === "pause" || entry.kind === "resume")) {
      round.pause = entry.kind === "pause" ? entry : undefined;
    } else if (round && entry.kind === "usage") {
      round.usage = entry;
    } else if (entry.kind === "file_change") {
      round?.changedFiles.push(entry.path);
    }
  }
  return steps;
}

/** The round that these entries end in, if they do. */
export function lastRound(entries: readonly Entry[]): Round | undefined {
  const last = toSteps(entries).at(-1);
  return last?.kind === "round" ? last : undefined;
}

/** The calls of a round that have no result yet. */
export const openCalls = (round: Round | undefined): PairedCall[] => round?.calls.filter(({ result }) => !result) ?? [];

/** A result for a call that never began. */
export const neverStarted = (id: string, output = fill(notStarted)): ToolResultEntry => ({
  kind: "tool_result",
  id,
  output,
  status: "not_started",
});

/** A result for a call that may have been running. */
export const wasInterrupted = (id: string): ToolResultEntry => ({
  kind: "tool_result",
  id,
  output: fill(interrupted),
  status: "interrupted",
});

/** Results for a round's open calls. Calls run in order, so the first may have begun even if no entry says so. */
export const standIns = (round: Round | undefined): ToolResultEntry[] =>
  openCalls(round).map(({ call, started }, index) =>
    started || index === 0 ? wasInterrupted(call.id) : neverStarted(call.id),
  );

/** The entries that close a round's pause as not approved. Empty if it has no pause. */
export function unapproved(round: Round | undefined): Entry[] {
  if (!round?.pause) return [];
  const output = fill(denied, { reason: "The user did not approve this, and went on to something else." });
  const results = openCalls(round).map(
    ({ call }): Entry => ({ kind: "tool_result", id: call.id, output, status: "denied" }),
  );
  return [{ kind: "resume", id: round.pause.id, approved: false }, ...results];
}
