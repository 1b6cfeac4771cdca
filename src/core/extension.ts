/** What an extension module, or a program that uses the library, can add to a turn. */
import type { ToolStatus } from "./entries.ts";
import type { TurnResult } from "./events.ts";
import type { JsonObject } from "./json.ts";
import type { ModelRequest, Reply } from "./model.ts";
import type { Effect, Tool } from "./tool.ts";

// biome-ignore lint/suspicious/noConfusingVoidType: a hook with no return statement must fit
type Answer<T> = T | undefined | void | Promise<T | undefined | void>;

export interface HookContext {
  session: string;
  folder: string;
  model: string;
  signal: AbortSignal;
  /** The sub-agent whose turn this is. */
  agent?: string;
}

export interface Call {
  name: string;
  arguments: JsonObject;
}

/** The two `before` hooks are guards: if one throws, what it guards does not happen. The others only watch. */
export interface Hooks {
  beforeModel?(request: ModelRequest, context: HookContext): Answer<ModelRequest>;
  afterModel?(reply: Reply, context: HookContext): unknown;
  beforeTool?(call: Call, context: HookContext): Answer<{ arguments: JsonObject } | { block: string }>;
  afterTool?(call: Call & { status: ToolStatus; output: string }, context: HookContext): unknown;
  onResult?(result: TurnResult, context: HookContext): unknown;
}

export type Decision = "allow" | "ask" | "deny";

/** Judges a call beside the rules. The strictest answer wins, so a policy can never allow more than they do. */
export type CallPolicy = (
  call: Call & { effect: Effect },
  context: HookContext,
) => Answer<Decision | { decision: Decision; reason?: string }>;

/** What a background turn has to say. */
export interface InboxItem {
  id: string;
  time: string;
  session: string;
  /** "heartbeat", "job ID" or "follow-up ID". */
  source: string;
  /** `note` is a memory write. */
  status: TurnResult["status"] | "note";
  text: string;
}

export interface Extension {
  tools?: Tool[];
  hooks?: Hooks | Hooks[];
  policy?: CallPolicy;
  delivery?: (item: InboxItem) => unknown;
}
