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
/** A shorter reply is no summary: the model has taken the request for the end of its task. */
const SHORTEST_IN_PLACE = 60;
const WHOLE = Number.POSITIVE_INFINITY;

type Lengths = [user: number, answer: number, call: number, result: number];
/** How many characters of each entry a transcript has. Tool traffic is cut first, and the person's words last. */
const ABRIDGEMENTS: Lengths[] = [
  [WHOLE, WHOLE, 400, 1000],
  [WHOLE, WHOLE, 100, 250],
  [WHOLE, 4000, 100, 60],
  [WHOLE, 1000, 0, 0],
  [WHOLE, 200, 0, 0],
  [WHOLE, 0, 0, 0],
  [4000, 0, 0, 0],
  [1000, 0, 0, 0],
  [200, 0, 0, 0],
];

interface SummaryJob {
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

interface Summary {
  text: string;
  /** Its writer was also shown the rounds that stay. */
  hasSeenAll?: boolean;
  /** How many of the oldest messages there was no room to read. */
  unread?: number;
}

export async function writeSummary(job: SummaryJob): Promise<Summary> {
  const entries = job.steps.flatMap((step): Entry[] =>
    step.kind === "round" ? [...step.parts, ...step.calls.flatMap(({ result }) => result ?? [])] : [step],
  );
  const text = await inPlace(job, entries).catch((error) =>
    error instanceof NoSummary || diagnosisOf(error) ? undefined : Promise.reject(error),
  );
  return text ? { text, hasSeenAll: true } : fromTranscript(job, entries);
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
  const transcriptBytes = Buffer.byteLength(
    job.previous + abridged(entries, ABRIDGEMENTS[0] as Lengths, WHOLE).join("\n"),
  );
  const isCheaper = cached.bytes * CACHED_PRICE < transcriptBytes * UNCACHED_PRICE;
  if (!isCheaper || cached.bytes + text.length > capacity.limitBytes()) return undefined;
  const messages = [...cached.request.messages, { role: "user" as const, text, images: [] }];
  const reply = await job.ask({ ...cached.request, messages, textOnly: cached.mayForbidCalls });
  const summary = summaryIn(reply, job.previous, capacity);
  return summary.length < SHORTEST_IN_PLACE ? undefined : summary;
}

/** Sends the steps as plain lines, in several requests if one cannot hold them. Each carries the last summary on. */
async function fromTranscript(job: SummaryJob, entries: Entry[]): Promise<Summary> {
  const { capacity, ask } = job;
  let summary = job.previous;
  let pending: string[] | undefined;
  let unread = 0;
  for (let left = MOST_REQUESTS; left > 0 && pending?.length !== 0; left--) {
    const system = instructionsFor(capacity);
    const most = Math.min(requestTokens(capacity) / capacity.density(), capacity.limitBytes());
    // The summary grows from one request to the next, and the lines must still divide in the same way.
    const carried = Math.max(Buffer.byteLength(summary), summaryTokens(capacity) * 4);
    const room = Math.max(400, most - carried - system.length);
    const batches = batchesOf(pending ?? linesFor(entries, room, left), room);
    const [taken = [], ...rest] = batches.slice(-left);
    const text = fill(transcriptNote, { previous: summary || "(none)", transcript: taken.join("\n") });
    try {
      summary = summaryIn(
        await ask({ system, messages: [{ role: "user", text, images: [] }], tools: [] }),
        summary,
        capacity,
      );
      unread += batches.slice(0, -left).flat().length;
      pending = rest.flat();
    } catch (error) {
      const diagnosis = diagnosisOf(error);
      if (diagnosis?.errorClass !== "too_large") throw error;
      capacity.refused(Buffer.byteLength(system + text), diagnosis);
      if (left === 1) throw error;
    }
  }
  return { text: summary, unread };
}

function abridged(entries: Entry[], [user, assistant, tool_call, tool_result]: Lengths, longest: number): string[] {
  const lengths: Partial<Record<Entry["kind"], number>> = { user, steer: user, assistant, tool_call, tool_result };
  return dialogueLines(entries, ({ kind }) => Math.min(longest, lengths[kind] ?? 0));
}

/** The fullest transcript that fits the requests that are left, or else the shortest. */
function linesFor(entries: Entry[], room: number, requests: number): string[] {
  let lines: string[] = [];
  for (const lengths of ABRIDGEMENTS) {
    lines = abridged(entries, lengths, room / 2);
    if (batchesOf(lines, room).length <= requests) break;
  }
  return lines;
}

/** The lines in order, divided from the end into runs that fit a size. */
function batchesOf(lines: string[], bytes: number): string[][] {
  const batches: string[][] = [];
  let used = bytes;
  for (const line of lines.toReversed()) {
    const size = Buffer.byteLength(line) + 1;
    if (used + size > bytes) {
      batches.push([]);
      used = 0;
    }
    batches.at(-1)?.push(line);
    used += size;
  }
  return batches.reverse().map((batch) => batch.reverse());
}

function summaryIn({ parts, stop }: Reply, previous: string, capacity: Capacity): string {
  const summary = paragraphs(...ofKind(parts, "assistant").map((part) => part.text.trim()));
  // Text beside a call is commentary: the model has gone on with its work.
  if (!summary || stop !== "done" || ofKind(parts, "tool_call").length) throw new NoSummary();
  // A summary stays for good, so one that is an apology, or that has dropped the previous one, is not taken.
  const isApology =
    summary.length < 300 &&
    /^\W*(sorry|i['’]m (sorry|unable)|i (apologi|can['’]?(no)?t|am (sorry|unable)))/i.test(summary);
  if (isApology || (previous.length > 1000 && summary.length < previous.length / 10)) throw new NoSummary();
  return bothEnds(summary, summaryTokens(capacity) * 8);
}
