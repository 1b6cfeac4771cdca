/** The library's public types. The package's declarations are made from this file. */

import type { AgentEvent, FrontEnd, Pause, PauseAnswer, TurnResult } from "../core/events.ts";
import type { Extension } from "../core/extension.ts";
import type { JsonObject } from "../core/json.ts";
import type { MemoryStore } from "../core/memory.ts";
import type { Mode } from "../core/mode.ts";
import type { ThinkingChoice } from "../core/thinking.ts";
import type { Environment } from "../core/tool.ts";
import type { AgentInfo, Spawned, SpawnRequest } from "../features/sub-agents/types.ts";

export type { AgentEvent, Approval, ApprovalRequest, Pause, PauseAnswer, Status, TurnResult } from "../core/events.ts";
export type { Call, CallPolicy, Extension, HookContext, Hooks, InboxItem } from "../core/extension.ts";
export type { Blocks, MemoryStore } from "../core/memory.ts";
export type { Mode } from "../core/mode.ts";
export type { Message, ModelRequest, Reply } from "../core/model.ts";
export type { ThinkingLevel } from "../core/thinking.ts";
export type { Effect, Tool, ToolContext } from "../core/tool.ts";
export type { Usage } from "../core/usage.ts";
export type { AgentInfo, Spawned, SpawnRequest } from "../features/sub-agents/types.ts";

export interface AgentOptions extends Omit<Extension, "delivery"> {
  /** Settings in the form of config.yaml. They win over the file and the environment. */
  config?: JsonObject;
  configFile?: string;
  /** Default: process.env. */
  env?: Environment;
  /** The working folder. Default: the current one. */
  folder?: string;
  /** Without it, a call that needs approval pauses the turn. */
  approve?: FrontEnd["approve"];
  memory?: MemoryStore;
}

export interface RunOptions {
  /** Default: the session of the working folder's project, or "default" outside any. */
  session?: string;
  /** The working folder. It decides the default session and which project's settings hold. */
  folder?: string;
  signal?: AbortSignal;
  onEvent?: (event: AgentEvent) => void;
  approve?: FrontEnd["approve"];
  /** Approves what would be asked. `deny` rules still hold. */
  yes?: boolean;
}

export interface AskOptions extends RunOptions {
  model?: string;
  /** `default` leaves the level to the provider, whatever the config says. */
  thinking?: ThinkingChoice;
  /** Added to the system prompt. */
  system?: string;
  /** The memory scope. */
  memory?: string;
  /** Paths of text files or images to attach. */
  files?: string[];
  /** A JSON Schema. The answer's text is then JSON that is valid under it. */
  schema?: JsonObject;
  maxSteps?: number;
  /** If false, the turn sees no earlier turns, is not stored, and does not wait for the session. */
  history?: boolean;
  /** Default: the configured mode. */
  mode?: Mode;
  /** The same as `mode: "read"`. */
  readOnly?: boolean;
  /** If false, the model is offered no tools. */
  tools?: boolean;
}

export interface Health {
  ok: boolean;
  /** `isWarning` marks a check that passed, but found something that the person should know. */
  checks: { check: string; ok: boolean; detail: string; isWarning?: true }[];
}

/** The sub-agents of a session. */
export interface SubAgents {
  spawn(request: SpawnRequest, options?: AskOptions): Promise<Spawned>;
  list(options?: RunOptions): Promise<AgentInfo[]>;
  /** A turn that fails is returned as a result. */
  send(id: string, text: string, options?: AskOptions): Promise<TurnResult>;
  broadcast(text: string, options?: AskOptions): Promise<({ id: string } & TurnResult)[]>;
  remove(id: string, options?: RunOptions): Promise<void>;
}

/** A message that a running turn has accepted. */
export interface Steering {
  /** False once the turn has it, or it was taken back. */
  isWaiting(): boolean;
  /** Withdraws the message. Returns false if the turn already has it. */
  takeBack(): boolean;
}

export interface Agent {
  agents: SubAgents;
  /**
   * Runs one turn. A turn that fails is returned as a result.
   * It rejects only if an option or a mode does not exist, or if two options conflict.
   */
  ask(prompt: string, options?: AskOptions): Promise<TurnResult>;
  /** Gives a message to the turn that is running in the session, in any process. Undefined if none is. */
  steer(text: string, options?: Pick<RunOptions, "session" | "folder">): Promise<Steering | undefined>;
  /** The turns that wait for approval, in one session or in all. */
  pending(session?: string): Promise<Pause[]>;
  /** Answers a pause and finishes its turn. */
  resume(answer: PauseAnswer, options?: RunOptions): Promise<TurnResult>;
  /** The checks of `agent doctor`. */
  health(): Promise<Health>;
  /** Stops running turns and closes connections. Background commands and MCP servers end shortly afterwards. */
  close(): Promise<void>;
}

/** An agent on the same config, logs and locks as the command. Rejects if the config or an option is wrong. */
export declare function createAgent(options?: AgentOptions): Promise<Agent>;
