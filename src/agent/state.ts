/** The data of a turn. The other files of this folder are functions over it. */

import type { Endpoint } from "../config/endpoint.ts";
import type { LoadedConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { History } from "../context/history.ts";
import type { Entry, Spent, TurnSettings, UserEntry } from "../core/entries.ts";
import type { AgentEvent, FrontEnd, NoticeTopic, TurnResult } from "../core/events.ts";
import type { CallPolicy, HookContext, Hooks } from "../core/extension.ts";
import type { Environment, Tool } from "../core/tool.ts";
import type { Policy } from "../policy/verdict.ts";
import type { Blobs } from "../store/blobs.ts";
import type { Log } from "../store/log.ts";
import type { SessionFiles } from "../store/paths.ts";
import type { Skip } from "../store/skip.ts";
import type { Runtime } from "./runtime.ts";

export interface TurnOptions extends TurnSettings {
  session?: string;
  /** False: no lock, no earlier turns and no log. */
  history?: boolean;
  /** Approves what would be asked. It is not a setting, so it is never stored or passed on to a later turn. */
  yes?: boolean;
  origin?: UserEntry["origin"];
  /** How long to wait for the session, instead of limits.lock_timeout_seconds. */
  lockWaitMs?: number;
  /** Nothing will be sent, so nothing is saved. */
  isPreview?: boolean;
  /** What an earlier try has spent. The turn goes on counting in it. */
  spent?: Spent;
  /** Runs under the lock once the outcome is known. */
  onEnd?(turn: Turn, outcome: Outcome): void;
  /** Set for a sub-agent's turn. */
  child?: Child;
}

export interface Child {
  id: string;
  files: SessionFiles;
  tools: string[];
  /** The turn that sent the message, or one that stands for the person or program who did. */
  parent: Turn;
}

/** All that is known before the lock is taken. */
export interface Setup {
  runtime: Runtime;
  options: TurnOptions;
  front: FrontEnd;
  config: Config;
  sourceOf: LoadedConfig["sourceOf"];
  endpoint: Endpoint;
  /** "provider/model". */
  model: string;
  /** False where a flag chose another model than the configured one. */
  isStandingModel: boolean;
  session: string;
  files: SessionFiles;
  folder: string;
  secrets: string[];
  blobs: Blobs;
  signal: AbortSignal;
  spent: Spent;
  emit(event: AgentEvent): void;
  notify(topic: NoticeTopic, text: string): void;
  /** Warns of a lasting fault, unless this process has done so already. */
  warnOnce(text: string): void;
}

/** What features have added to a turn. */
export interface Toolkit {
  system: string;
  /** The parts of the system prompt, by what they are. */
  sections: Record<string, string>;
  tools: Tool[];
  hooks: Hooks[];
  policies: CallPolicy[];
  policy: Policy;
  starters: (() => Promise<void>)[];
}

export interface Turn extends Setup, Toolkit {
  id: string;
  log: Log;
  history: History;
  skip: Skip;
  /** The window to trim to before sending, for servers that would not refuse. */
  fixedWindow?: number;
  /** This turn's entries, as the model is shown them. */
  entries: Entry[];
  /** The environment for children. */
  env: Environment;
  /** Parts of a request that the server has refused in this turn. */
  refused: Set<"thinking" | "schema" | "images" | "summary">;
  /** How often each call has given the same result since something new was last done. */
  repeats: Map<string, number>;
  /** A lower limit on tool output, learnt from a rejection that gave no numbers. */
  outputCap?: number;
  hasCompacted?: boolean;
  startedAt: number;
  hookContext: HookContext;
  /** Appends to the log and to `entries`, with keys masked. */
  record(...entries: Entry[]): void;
}

export interface Contribution {
  tools?: Tool[];
  /** Parts of the system prompt, by what they are. */
  sections?: Record<string, string>;
  hooks?: Hooks[];
  policies?: CallPolicy[];
  /** Folders that are free to read. */
  readable?: string[];
  /** Runs when a new turn is about to be recorded, with its toolkit in place. */
  onStart?(): Promise<void>;
}

/** Adds tools, prompt text or hooks to each turn. The turn's toolkit is still empty when this is called. */
export type Feature = (turn: Turn) => Contribution | undefined | Promise<Contribution | undefined>;

/** How a turn ended, before its usage is added. */
export type Outcome = Omit<TurnResult, "usage">;

/** The model's window in tokens, where it is known. */
export const windowOf = (turn: Turn): number | undefined => turn.fixedWindow ?? turn.skip.window;

/** True for a turn that is offered only some of the tools, and can get no approval. */
export const isRestricted = ({ access }: TurnOptions): boolean => (access ?? "all") !== "all";
