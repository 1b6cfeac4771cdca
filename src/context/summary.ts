/** Has the model write a summary, in a bounded number of bounded requests. */
import instructions from "../../prompts/compact.md?raw";
import inPlaceNote from "../../prompts/notes/compact-in-place.md?raw";
import transcriptNote from "../../prompts/notes/compact-request.md?raw";
import { type Entry, ofKind } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import type { ModelRequest, Reply } from "../core/model.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import type { Step } from "../core/rounds.ts";
import { fill, paragraphs } from "../core/text.ts";
import type { Capacity } from "./capacity.ts";
import { bothEnds, dialogueLines } from "./dialogue.ts";
import { CACHED_PRICE, UNCACHED_PRICE } from "./room.ts";

const MOST_REQUESTS = 4;
const LARGEST_REQUEST_TOKENS = 80_000;
const REQUEST_SHARE_OF_WINDOW = 0.55;
const LONGEST_SUMMARY_TOKENS = 2500;
const LENGTHS: Partial<Record<Entry["kind"], number>> = {
  user: 16_000,
  assistant: 4000,
  tool_call: 400,
  tool_result: 1000,
};

export interface SummaryJob {
  /** What the summary is to stand for, after the previous one. */
  steps: Step[];
  previous: string;
  /** A request that holds all of that, and that the provider has in its cache. */
  cached?: { request: ModelRequest; bytes: number; mayForbidCalls: boolean };
  capacity: Capacity;
  ask(request: ModelRequest): Promise<Reply>;
}

class NoSummary extends AgentError {
  constructor() {
    super("failed", "The model gave no whole summary.");
  }
}

/** The summary. `hasSeenAll` is true if its writer was also shown the rounds that stay. */
export async function writeSummary(job: SummaryJob): Promise<{ text: string; hasSeenAll: boolean }> {
  const entries = job.steps.flatMap((step): Entry[] =>
    step.kind === "round" ? [...step.parts, ...step.calls.flatMap(({ result }) => result ?? [])] : [step],
  );
  const text = await inPlace(job, entries).catch((error) =>
    error instanceof NoSummary || diagnosisOf(error) ? undefined : Promise.reject(error),
  );
  return { text: text ?? (await fromTranscript(job, entries)), hasSeenAll: text !== undefined };
}

const requestTokens = ({ window }: Capacity): number =>
  Math.min(LARGEST_REQUEST_TOKENS, (window() ?? Number.POSITIVE_INFINITY) * REQUEST_SHARE_OF_WINDOW);

const summaryTokens = (capacity: Capacity): number => Math.min(LONGEST_SUMMARY_TOKENS, requestTokens(capacity) / 4);

const instructionsFor = (capacity: Capacity): string =>
  fill(instructions, { words: Math.floor(summaryTokens(capacity) / 2) });

/** Asks at the end of the cached request, if that fits and costs less than sending a transcript. */
async function inPlace(job: SummaryJob, entries: Entry[]): Promise<string | undefined> {
  const { cached, capacity } = job;
  if (!cached) return undefined;
  const text = fill(inPlaceNote, { instructions: instructionsFor(capacity) });
  const transcriptBytes = Buffer.byteLength(job.previous + abridged(entries, 1, Number.POSITIVE_INFINITY).join("\n"));
  const isCheaper = cached.bytes * CACHED_PRICE < transcriptBytes * UNCACHED_PRICE;
  if (!isCheaper || cached.bytes + text.length > capacity.limitBytes()) return undefined;
  const messages = [...cached.request.messages, { role: "user" as const, text, images: [] }];
  return summaryIn(
    await job.ask({ ...cached.request, messages, schema: undefined, textOnly: cached.mayForbidCalls }),
    capacity,
  );
}

/** Sends the steps as plain lines, in several requests if one cannot hold them. Each carries the last summary on. */
async function fromTranscript({ previous, capacity, ask }: SummaryJob, entries: Entry[]): Promise<string> {
  let summary = previous;
  let pending: string[] | undefined;
  for (let left = MOST_REQUESTS; left > 0 && pending?.length !== 0; left--) {
    const system = instructionsFor(capacity);
    const most = Math.min(requestTokens(capacity) / capacity.density(), capacity.limitBytes());
    const room = Math.max(400, most - Buffer.byteLength(summary + system));
    const lines: string[] = pending ?? linesWithin(entries, room, left);
    const taken = left === 1 ? newestLines(lines, room) : newestLines(lines.toReversed(), room).reverse();
    const text = fill(transcriptNote, { previous: summary || "(none)", transcript: taken.join("\n") });
    try {
      summary = summaryIn(await ask({ system, messages: [{ role: "user", text, images: [] }], tools: [] }), capacity);
      pending = left === 1 ? [] : lines.slice(taken.length);
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (diagnosis?.errorClass !== "too_large") throw error;
      capacity.refused(Buffer.byteLength(system + text), diagnosis);
      if (left === 1) throw error;
    }
  }
  return summary;
}

function abridged(entries: Entry[], scale: number, longest: number): string[] {
  return dialogueLines(entries, ({ kind }) => {
    const length = Math.min(longest, (LENGTHS[kind] ?? 0) * scale);
    return length < 50 ? 0 : length;
  });
}

/** The transcript, cut until it fits the requests that are left. Tool traffic goes first, and the person's words last. */
function linesWithin(entries: Entry[], room: number, requests: number): string[] {
  const most = room * requests * 0.9;
  let lines: string[] = [];
  for (const scale of [1, 1 / 4, 1 / 16, 1 / 64]) {
    lines = abridged(entries, scale, room / 3);
    if (Buffer.byteLength(lines.join("\n")) <= most) break;
  }
  return newestLines(lines, most);
}

/** The last lines that fit a size; at least one. */
function newestLines(lines: string[], bytes: number): string[] {
  let used = 0;
  const tooOld = lines.findLastIndex((line) => {
    used += Buffer.byteLength(line) + 1;
    return used > bytes;
  });
  return lines.slice(Math.min(tooOld + 1, lines.length - 1));
}

function summaryIn({ parts, stop }: Reply, capacity: Capacity): string {
  const summary = paragraphs(...ofKind(parts, "assistant").map((part) => part.text.trim()));
  // Text beside a call is commentary: the model has gone on with its work.
  if (!summary || stop !== "done" || ofKind(parts, "tool_call").length) throw new NoSummary();
  return bothEnds(summary, summaryTokens(capacity) * 8);
}
