/** What a turn tells its front end. One union serves the chat, `--json` and the library. */
import type { PendingCall, Phase, ToolStatus } from "./entries.ts";
import type { EarlyStop, ErrorKind } from "./errors.ts";
import type { JsonObject } from "./json.ts";
import type { Delta } from "./model.ts";
import type { Usage } from "./usage.ts";

export type Status = "completed" | "failed" | "awaiting_approval" | "limit_reached" | "busy" | "interrupted";

export interface TurnResult {
  status: Status;
  text: string;
  usage: Usage;
  /** Why the turn did not complete. `transient` is set where trying later may work. */
  error?: { kind: ErrorKind; message: string; transient?: boolean; stop?: EarlyStop };
  /** The calls that wait, with `awaiting_approval`. No `id` means that there is no log to resume from. */
  pause?: { id?: string; calls: PendingCall[] };
}

export type NoticeTopic =
  "lock" | "retry" | "trim" | "compaction" | "repair" | "memory" | "followup" | "input" | "instructions" | "warning";

export type AgentEvent = (
  | { type: "turn_start"; turn: string; session: string; model: string }
  /** A message that was sent to the running turn has joined it. */
  | { type: "steer"; text: string }
  | Delta
  /** The deltas since the last `message` are void: their request failed. */
  | { type: "discard" }
  | { type: "message"; text: string; phase: Phase }
  | {
      type: "tool_call";
      id: string;
      name: string;
      arguments: string;
      /** @internal It is a command that the person ran with `!` in the chat. */
      isByPerson?: boolean;
    }
  | { type: "tool_progress"; id: string; tail: string }
  | {
      type: "tool_result";
      id: string;
      name: string;
      status: ToolStatus;
      output: string;
      ms: number;
      diff?: string;
      file?: string;
    }
  | { type: "usage"; model: string; usage: Usage; window?: number }
  | { type: "notice"; topic: NoticeTopic; text: string }
  | ({ type: "result" } & TurnResult)
) & {
  /** The sub-agent that the event comes from. */
  agent?: string;
};

export interface ApprovalRequest {
  /** The id that the call's events will have. */
  id?: string;
  name: string;
  arguments: JsonObject;
  /** Why this call needs approval. */
  reason: string;
  /** The exact command, diff or arguments. */
  detail: string;
  isDiff: boolean;
  /** Narrow rules that would allow such calls. Empty if none can, or if an `ask` rule forces the question. */
  rules: string[];
  /** The working folder of the turn that asks. */
  folder?: string;
  /** @internal The question, where it is about one of the person's own commands and not about a call. */
  title?: string;
  agent?: string;
}

export type Approval = boolean | { approved: true } | { approved: false; reason?: string };

/** What a front end hands to a turn. With no `approve`, a call that needs approval pauses the turn. */
export interface FrontEnd {
  onEvent?: (event: AgentEvent) => void;
  approve?: (request: ApprovalRequest, signal: AbortSignal) => Approval | Promise<Approval>;
  signal?: AbortSignal;
  /** Adds the diff of an edit to its `tool_result` event. */
  diffs?: boolean;
  /** Called just after the session's lock is taken, and just before it is released. */
  onLock?: (isHeld: boolean) => void;
}

/** A turn that waits for approval. */
export interface Pause {
  id: string;
  session: string;
  time: string;
  calls: PendingCall[];
}

export interface PauseAnswer {
  /** Default: the pause of this session. */
  id?: string;
  approved: boolean;
  /** New arguments for the call that waits, or a list of them if several do. */
  arguments?: JsonObject | JsonObject[];
  reason?: string;
}
