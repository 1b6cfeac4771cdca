/** The lines of history.jsonl. docs/log-format.md describes them; stored logs depend on every name here. */
import { isObject, type JsonObject } from "./json.ts";
import type { ThinkingLevel } from "./thinking.ts";
import type { Usage } from "./usage.ts";

export const LOG_VERSION = 1;

export type Phase = "commentary" | "final_answer";
export type ToolStatus = "ok" | "error" | "denied" | "interrupted" | "not_started";

/** An image whose bytes are stored beside the log. */
export interface ImageRef {
  blob: string;
  media_type: string;
}

export interface UserEntry {
  kind: "user";
  text: string;
  version?: number;
  id?: string;
  time?: string;
  folder?: string;
  model?: string;
  /** Set unless a person wrote the message to the model. `shell` is the output of their own command. */
  origin?: "heartbeat" | "job" | "followup" | "agent" | "shell";
  images?: ImageRef[];
}

/** What a part of a reply needs in order to be sent back to the model that made it. */
interface Replayable {
  model?: string;
  protocol?: string;
  native?: JsonObject;
}

export interface AssistantEntry extends Replayable {
  kind: "assistant";
  text: string;
  phase?: Phase;
}

export interface ReasoningEntry extends Replayable {
  kind: "reasoning";
  text: string;
}

export interface ToolCallEntry extends Replayable {
  kind: "tool_call";
  id: string;
  name: string;
  arguments: string;
}

export interface ToolResultEntry {
  kind: "tool_result";
  id: string;
  output: string;
  status?: ToolStatus;
  images?: ImageRef[];
}

export interface UsageEntry extends Usage {
  kind: "usage";
  model: string;
  /** The size of the request that `input` counts, to learn this model's tokens per byte. */
  bytes: number;
}

export interface SummaryEntry {
  kind: "summary";
  text: string;
  /** The first turn that the summary does not cover. Absent: it covers all before it. */
  before?: string;
}

export interface FileChangeEntry {
  kind: "file_change";
  path: string;
  /** The blob of the old content; null if the file was new. */
  before: string | null;
  /** The hash of the new content. */
  after: string;
}

/** What a turn was told to do, kept so that another process can go on with it. */
export interface TurnSettings {
  folder?: string;
  model?: string;
  thinking?: ThinkingLevel;
  system?: string;
  memory?: string;
  maxSteps?: number;
  /** Which tools are offered. `look` is `read` and `internal`. All but `all` deny what would be asked. */
  access?: "all" | "look" | "read" | "none";
  schema?: JsonObject;
  /** The config file, where one was named. */
  configFile?: string;
  /** A program guarded the turn in code, so only such a program may go on with it. */
  isGuarded?: boolean;
  /** How many follow-ups led to this turn. */
  chain?: number;
}

export interface PendingCall {
  /** Its place among the calls of the reply, as ids may repeat. */
  position: number;
  id: string;
  name: string;
  arguments: JsonObject;
  reason: string;
}

export interface Spent {
  steps: number;
  seconds: number;
  usage: Usage;
}

export interface PauseEntry {
  kind: "pause";
  id: string;
  time: string;
  calls: PendingCall[];
  settings: TurnSettings;
  spent: Spent;
}

export type ReplyPart = ReasoningEntry | AssistantEntry | ToolCallEntry;

export type Entry =
  | UserEntry
  | ReplyPart
  | ToolResultEntry
  | UsageEntry
  | SummaryEntry
  | FileChangeEntry
  | PauseEntry
  | { kind: "resume"; id: string; approved: boolean }
  | { kind: "tool_start"; id: string; arguments?: string }
  | { kind: "shrink"; position: number; text: string }
  | { kind: "note"; text: string }
  | { kind: "exclude"; turn: string; reason: "undo" | "quiet" | "rejected" }
  | { kind: "new"; time?: string }
  | { kind: "forget_reasoning" }
  | { kind: "damage"; offsets: number[] };

type Check = (value: unknown) => boolean;
const text: Check = (value) => typeof value === "string";
const number: Check = (value) => typeof value === "number";
const maybe =
  (check: Check): Check =>
  (value) =>
    value === undefined || value === null || check(value);
const shaped = (fields: Record<string, Check>): Check => {
  const checks = Object.entries(fields);
  return (value) => isObject(value) && checks.every(([name, check]) => check(value[name]));
};
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const images = maybe(listOf(shaped({ blob: text, media_type: text })));
const native = maybe(isObject);
const tokens = { input: number, cached: number, output: number };

const SHAPES: Record<Entry["kind"], Check> = {
  user: shaped({ text, images, id: maybe(text), origin: maybe(text) }),
  assistant: shaped({ text, native }),
  reasoning: shaped({ text, native }),
  tool_call: shaped({ id: text, name: text, arguments: text, native }),
  tool_start: shaped({ id: text }),
  tool_result: shaped({ id: text, output: text, images }),
  usage: shaped({ ...tokens, bytes: number }),
  shrink: shaped({ position: number, text }),
  note: shaped({ text }),
  summary: shaped({ text }),
  file_change: shaped({ path: text, before: maybe(text), after: text }),
  pause: shaped({
    id: text,
    calls: listOf(shaped({ id: text, name: text, arguments: isObject, reason: text })),
    settings: isObject,
    spent: shaped({ steps: number, seconds: number, usage: shaped(tokens) }),
  }),
  resume: shaped({ id: text }),
  exclude: shaped({ turn: text }),
  new: isObject,
  forget_reasoning: isObject,
  damage: shaped({ offsets: listOf(number) }),
};

/** Sorts a parsed line: an entry that is safe to use, one of a kind we do not know, or damage. */
export function toEntry(value: unknown): Entry | "unknown" | "damaged" {
  if (!isObject(value) || typeof value.kind !== "string") return "damaged";
  if (!Object.hasOwn(SHAPES, value.kind)) return "unknown";
  return SHAPES[value.kind as Entry["kind"]](value) ? (value as unknown as Entry) : "damaged";
}

/** The entries of one kind, in order. */
export function ofKind<Kind extends Entry["kind"]>(entries: readonly Entry[], kind: Kind): (Entry & { kind: Kind })[] {
  return entries.filter((entry): entry is Entry & { kind: Kind } => entry.kind === kind);
}

/** A `user` entry and all that follows it, up to the next one. */
export interface LoggedTurn {
  id: string;
  entries: Entry[];
}
