/** The lines of history.jsonl. docs/stored-files.md describes them; stored logs depend on every name here. */

import type { JsonObject } from "./json.ts";
import type { Mode } from "./mode.ts";
import type { ThinkingChoice } from "./thinking.ts";
import type { Usage } from "./usage.ts";

export const LOG_VERSION = 2;

export type Phase = "commentary" | "final_answer";
export type ToolStatus = "ok" | "error" | "denied" | "interrupted" | "not_started";

/** An image whose bytes are stored beside the log. */
export interface ImageRef {
  blob: string;
  media_type: string;
}

/** A real path, and a `version` that changes whenever the content does. */
export interface FileVersion {
  path: string;
  version: string;
}

/** A version of a file that the model was shown, or that it made. */
export interface SeenFile extends FileVersion {
  /** The version that the model changed into this one. */
  from?: string;
  /** The model changed only a part, so it knows the new version only if it knew the version `from`. */
  isPartial?: boolean;
  /** The path that the model knows it by, if that only looks like the real one. */
  spelling?: string;
}

/** A skill that the person started by its command. The text of their message is then the skill's body. */
export interface StartedSkill {
  name: string;
  file: string;
  /** The command with its arguments. */
  typed: string;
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
  /** In a sub-agent's log: the parent's turn that sent the message, or an id that one command's messages share. */
  sender?: string;
  skill?: StartedSkill;
  /** The answer goes to a program, and not to a terminal. */
  isPiped?: boolean;
  /** The git branch, and how many paths had uncommitted changes, if that was looked up. */
  branch?: string;
  uncommitted?: number;
  images?: ImageRef[];
  seen?: SeenFile[];
}

/** What the person said to a turn while it ran. It starts no turn of its own. */
export interface SteerEntry {
  kind: "steer";
  text: string;
  id?: string;
  time?: string;
}

/** What a part of a reply needs in order to be sent back to the model that made it. */
interface Replayable {
  model?: string;
  protocol?: string;
  native?: JsonObject;
}

interface AssistantEntry extends Replayable {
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
  /** @internal A secret in the arguments was masked, so the call cannot be run from the log. */
  masked?: boolean;
}

/** What a file such as AGENTS.md says, as the model is shown it. */
export interface Instructions {
  path: string;
  text: string;
}

export interface ToolResultEntry {
  kind: "tool_result";
  id: string;
  output: string;
  status?: ToolStatus;
  /** Shown after the output, and whole even where that is shortened. */
  instructions?: Instructions[];
  images?: ImageRef[];
  seen?: SeenFile[];
}

export interface UsageEntry extends Usage {
  kind: "usage";
  model: string;
  /** The size of the request that `input` counts, to learn this model's tokens per byte. */
  bytes: number;
  /** The reply was a refusal, so the request does not count as accepted. */
  refused?: boolean;
}

/** A point in the conversation: in a turn, after this many of its rounds. A round is a reply with its results. */
export interface Place {
  turn: string;
  round: number;
}

/** Lists by what they are, such as "Files changed". */
export type Facts = Record<string, string[]>;

interface ForModel {
  /** The only model that this holds for. Absent: all. */
  model?: string;
}

export interface SummaryEntry extends ForModel {
  kind: "summary";
  text: string;
  /** The first turn that the summary does not cover. Absent: it covers all before it. */
  before?: string;
  /** How many of that turn's first rounds it also covers. */
  round?: number;
  /** The last turn that its writer saw, where that is more than it covers. */
  through?: string;
  facts?: Facts;
}

/** Takes things out of what is shown before a place: these images, and these parts of the steps from `from` on. */
export interface WithholdEntry extends ForModel {
  kind: "withhold";
  before: Place;
  images?: string[];
  from?: Place;
  parts?: ("results" | "commentary" | "arguments" | "words")[];
  /** The key of a summary that is not shown either. */
  summary?: string;
}

export interface ExcludeEntry {
  kind: "exclude";
  turn: string;
  reason: "undo" | "quiet" | "rejected";
  /** The keys of the summaries that tell of the turn, and so go with it. */
  summaries?: string[];
  /** When it was undone. The markers of one undo share it. */
  time?: string;
}

/** Cancels the last undo of a turn. No `user` entry stands between the two. */
interface RedoEntry {
  kind: "redo";
  turn: string;
  /** The keys of the summaries that the undo took back. */
  summaries?: string[];
  time?: string;
}

export interface FileChangeEntry {
  kind: "file_change";
  path: string;
  /** The blob of the old content; null if the file was new. */
  before: string | null;
  /** The hash of the new content; "" if the file was removed. */
  after: string;
  time?: string;
  /** The outermost folder that had to be made for the file. */
  new_folder?: string;
  /** Set for a command's change: the snapshot store that has both contents. */
  store?: string;
  /** As `lstat` gives them, so they also tell a link from a file. */
  mode_before?: number;
  mode_after?: number;
}

/** What a turn was told to do, kept so that another process can go on with it. */
export interface TurnSettings {
  folder?: string;
  model?: string;
  thinking?: ThinkingChoice;
  system?: string;
  memory?: string;
  maxSteps?: number;
  /**
   * Which tools are offered. `look` offers those with the effect `read` or `internal`.
   * With any value but `all`, a call that would need approval is denied.
   */
  access?: "all" | "look" | "read" | "none";
  /** The mode that was asked for, in place of the configured one. */
  mode?: Mode;
  /** The mode of the turn that paused or booked this one. This turn may never do more than that one could. */
  widestMode?: Mode;
  /** Rules that are allowed beside the configured ones. */
  allow?: string[];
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
  /** @internal The file that the call changes, as it was when approval was asked. */
  basis?: FileVersion;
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
  | SteerEntry
  | ReplyPart
  | ToolResultEntry
  | UsageEntry
  | SummaryEntry
  | FileChangeEntry
  | PauseEntry
  | { kind: "resume"; id: string; approved: boolean }
  | { kind: "tool_start"; id: string; arguments?: string }
  | ({ kind: "shrink"; turn?: string; position: number; text: string } & ForModel)
  | ({ kind: "pointers"; before: Place } & ForModel)
  | WithholdEntry
  | { kind: "note"; text: string }
  | ExcludeEntry
  | RedoEntry
  | { kind: "new"; time?: string }
  | { kind: "forget_reasoning" }
  | { kind: "damage"; offsets: number[] };

/** The entries of one kind, in order. */
export function ofKind<Kind extends Entry["kind"]>(entries: readonly Entry[], kind: Kind): (Entry & { kind: Kind })[] {
  return entries.filter((entry): entry is Entry & { kind: Kind } => entry.kind === kind);
}

/** A `user` entry and all that follows it, up to the next one. */
export interface LoggedTurn {
  id: string;
  entries: Entry[];
}
