/**
 * What a turn is set up from, and what features plug into.
 * These types share a file because they refer to each other: a runtime lists features, which read a setup, which names its runtime.
 */

import type { Endpoint } from "../config/endpoint.ts";
import type { LoadedConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Instructions, Spent, TurnSettings, UserEntry } from "../core/entries.ts";
import type { FrontEnd, NoticeTopic, TurnResult } from "../core/events.ts";
import type { CallPolicy, Extension, Hooks, InboxItem } from "../core/extension.ts";
import type { JsonObject } from "../core/json.ts";
import type { MemoryStore } from "../core/memory.ts";
import type { Mode } from "../core/mode.ts";
import type { Reminder } from "../core/reminder.ts";
import type { Environment, Tool } from "../core/tool.ts";
import type { Policy } from "../policy/verdict.ts";
import type { BackgroundProcess } from "../process/background.ts";
import type { Children } from "../process/reaper.ts";
import type { Connections } from "../providers/connections.ts";
import type { Blobs } from "../store/blobs.ts";
import type { Paths, SessionFiles } from "../store/paths.ts";
import type { TurnHandle, TurnTool } from "./handle.ts";
import type { Recorder } from "./recorder.ts";

export interface Closable {
  close(): unknown;
}

/** The settings that a turn's options give, and the folder that it works in. */
export type ConfigFlags = JsonObject & { folder?: string };

/** What the turns of one process share: where things are, and what is worth keeping open between turns. */
export interface Runtime {
  env: Environment;
  folder: string;
  paths: Paths;
  features: Feature[];
  extension?: Extension;
  /** The store that a program gave, in place of the memory files. */
  memory?: MemoryStore;
  /** The warnings that this process has given, so that each is given once. */
  warnings: Set<string>;
  /** Rules that the person allowed for as long as this process lives. */
  grants: string[];
  /** The commands that were left running, in every session. */
  processes: BackgroundProcess[];
  /** The config file, where it was named and is not the usual one. */
  namedConfig?: string;
  /** The program has rules or guards in its code. Its paused turns and jobs must not run without them. */
  isGuarded: boolean;
  /** The same runtime, reading another config file. */
  withConfig(file: string): Runtime;
  /** The config for a turn. Its folder, by default the runtime's, decides the default session and the project's settings. */
  loadConfig(flags?: ConfigFlags): Promise<LoadedConfig>;
  connections(): Promise<Connections>;
  children(): Promise<Children>;
  /** The thing kept under a name. It is opened on first use, and closed with the runtime. */
  keep<T extends Closable>(name: string, open: () => Promise<T>): Promise<T>;
  isKeeping(name: string): boolean;
  close(): Promise<void>;
}

export interface TurnOptions extends TurnSettings {
  session?: string;
  /** False: no lock, no earlier turns and no log. */
  history?: boolean;
  /** Approves what would be asked. It is not a setting, so it is never stored or passed on to a later turn. */
  yes?: boolean;
  /** The mode that holds now, where it can change while the turn runs. It wins over `mode`. */
  currentMode?(): Mode | undefined;
  origin?: UserEntry["origin"];
  /** The answer goes to a program, and not to a terminal. */
  isPiped?: boolean;
  /** How long to wait for the session, instead of limits.lock_timeout_seconds. */
  lockWaitMs?: number;
  /** Nothing will be sent, so nothing is saved. */
  isPreview?: boolean;
  /** What an earlier try has spent. The turn adds its own use to this object. */
  spent?: Spent;
  /** Runs under the lock once the outcome is known. */
  onEnd?(recorder: Recorder, outcome: Outcome): void;
  /** Set for a sub-agent's turn. */
  child?: Child;
}

interface Child {
  id: string;
  files: SessionFiles;
  tools: string[];
  parent: TurnHandle;
  /** Recorded with the message, so that an undo finds the turns that belong together. */
  sender: string;
}

/** All that is known before the lock is taken. */
export interface Setup {
  readonly runtime: Runtime;
  readonly options: TurnOptions;
  readonly front: FrontEnd;
  readonly config: Config;
  readonly sourceOf: LoadedConfig["sourceOf"];
  readonly endpoint: Endpoint;
  /** "provider/model". */
  readonly model: string;
  /** False where a flag chose another model than the configured one. */
  readonly isStandingModel: boolean;
  readonly session: string;
  readonly files: SessionFiles;
  readonly folder: string;
  /** The root of the project that holds the folder. */
  readonly project?: string;
  readonly projectKeys: LoadedConfig["projectKeys"];
  readonly secrets: string[];
  readonly blobs: Blobs;
  readonly signal: AbortSignal;
  /** The mode now. The person can change it while the turn runs, so ask at each call and never keep the answer. */
  mode(): Mode;
  notify(topic: NoticeTopic, text: string): void;
  /** Warns of a lasting fault, unless this process has done so already. */
  warnOnce(text: string): void;
}

/** What one feature adds to a turn's toolkit. */
export interface Contribution {
  tools?: (Tool | TurnTool)[];
  /** The person added these tools, so each replaces a built-in one of its name. */
  isAdded?: boolean;
  /** Parts of the system prompt, by what they are. A function is for those that depend on what may be read. */
  sections?: Record<string, string> | ((policy: Policy) => Promise<Record<string, string>>);
  /** What the model should be told once a call has touched this real path. */
  instructionsFor?(path: string, policy: Policy, maxBytes: number): Promise<Instructions[]>;
  reminders?: Reminder[];
  /** Notes for the model on what has happened since this was last asked, which is before each request. */
  takeNews?(): string[];
  hooks?: Hooks[];
  policies?: CallPolicy[];
  /** Folders that are free to read. */
  readable?: string[];
  /** Gets the rules and the places, once every feature has added to them. */
  onPolicy?(policy: Policy): void;
  /** Runs when a new turn is about to be recorded. */
  onStart?(turn: TurnHandle): Promise<void>;
  /** Wraps each permitted call. It must call `run` once, and give its result. */
  aroundCall?(tool: Tool, turn: TurnHandle, run: () => Promise<unknown>): Promise<unknown>;
}

/** A way to get what a background turn has to say to the person. */
interface DeliveryChannel {
  name: string;
  deliver(item: InboxItem): Promise<unknown>;
}

/** A turn that is being undone, with its sub-agents' turns. */
export interface Undone {
  runtime: Runtime;
  session: string;
  /** The output of each call of this tool that succeeded. */
  results(tool: string): string[];
}

/** Features do not import each other. What one needs of another is a member of this interface. */
export interface Feature {
  /** Adds tools, prompt text or hooks to a turn. It may run with no lock held. */
  contribute(setup: Setup): Contribution | undefined | Promise<Contribution | undefined>;
  /** A new sub-agent has taken this id, so what was kept for an earlier one no longer applies. */
  onAgentCreated?(setup: Setup, id: string): void;
  /** The conversations that it keeps inside a session. An undo reaches into them. */
  conversationsIn?(session: SessionFiles): Promise<SessionFiles[]>;
  /** Takes back what its tools did in an undone turn, or says what stays. It may be asked twice. Returns lines for the person. */
  onUndo?(undone: Undone): string[] | Promise<string[]>;
  deliveryChannels?(runtime: Runtime, config: Config): DeliveryChannel[];
}

/** How a turn ended, before its usage is added. */
export type Outcome = Omit<TurnResult, "usage">;

/** True for a turn that is offered only some of the tools, and can get no approval. */
export const isRestricted = ({ access }: TurnOptions): boolean => (access ?? "all") !== "all";
