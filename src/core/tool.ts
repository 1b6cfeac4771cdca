/** Tools and what they run with. The package's declarations leave out the members that only built-in tools need. */

import type { FileVersion, SeenFile } from "./entries.ts";
import type { JsonObject } from "./json.ts";
import type { ToolDefinition } from "./model.ts";

export const EFFECTS = ["read", "write", "external", "internal"] as const;
export type Effect = (typeof EFFECTS)[number];

export type Environment = Record<string, string | undefined>;

/** What a running tool may use. */
export interface ToolContext {
  /** The working folder, as a real path. */
  folder: string;
  session: string;
  /** Aborts when the turn is stopped. */
  signal: AbortSignal;
  /** The environment for child processes, without provider keys. */
  env: Environment;
  /** How much output the model is shown. */
  outputBytes: number;
  /** @internal The values that must not be shown. All output is masked, but a tool that cuts text has to mask it first. */
  secrets: readonly string[];
  /** @internal */
  mask(text: string): string;
  /** Streams output through the overflow guard. What `run` returns is added after it. */
  write(output: Uint8Array | string): void;
  /** Shows the model an image with the result. */
  attach(bytes: Uint8Array, mediaType: string): void;
  /** True for a real path that a search must pass over. */
  isHidden(path: string): boolean;
  /** Records a change for undo. Call it before the change is made; `before` is undefined for a new file. */
  recordChange(path: string, before: Uint8Array | undefined, after: Uint8Array): void;
  /** @internal Runs work while no other call or process of ours changes the file at this real path. */
  withFileLock<T>(path: string, work: () => T): Promise<T>;
  /** @internal Notes with the result that the model knows this version of a file. */
  noteSeen(file: SeenFile): void;
  /** @internal What the model has seen of a file in this conversation, newest first. */
  seenOf(path: string): Iterable<SeenFile>;
  /** @internal The file as it was when a person was asked to approve this call. */
  approvedBasis?: FileVersion;
}

/** What the permission rules judge in a call. */
type Subject = Subjects[keyof Subjects];

interface Subjects {
  file: { path: string };
  command: CommandSubject;
  /** @internal */
  page: { url: string };
}

interface CommandSubject {
  command: string;
  /**
   * True only if this call will run in a proven sandbox. It is asked in read and auto mode.
   * The call may then run unasked, so after a true it must run confined even if the mode has changed since.
   * @internal
   */
  isConfined?(): Promise<boolean>;
}

/** @internal What a tool runs with when its subject is its `url` argument. */
export interface UrlContext extends ToolContext {
  /** Why a redirect may not be followed, if so. It is judged like a new call, but nobody is asked. */
  refusalOfRedirect(from: URL, to: URL): Promise<string | undefined>;
}

export interface Tool<Args = JsonObject> extends ToolDefinition {
  /** Default: `write`. */
  effect?: Effect;
  /** What it throws goes back to the model as an error. */
  run(args: Args, context: ToolContext): string | Promise<string>;
  /** Another name that rules may use for it. */
  alias?: string;
  subject?(args: Args): Subject;
  /** The change that the call would make, as a unified diff. */
  diff?(args: Args, folder: string): Promise<string>;
  /** @internal The file that `diff` starts from, as it is now. */
  basis?(args: Args, folder: string): FileVersion;
  /**
   * It is offered in read mode whatever its effect, and there only its confined calls run.
   * Set it only where there is a sandbox.
   * @internal
   */
  canBeConfined?: boolean;
  /** May run beside its neighbours in a reply. Default: only if it reads. */
  parallel?: boolean;
  /** `run` ends promptly once the signal aborts, so the turn waits for it to tidy up. */
  settlesOnAbort?: boolean;
  /** The end of a long output matters more than its start. */
  favourTail?: boolean;
  /** @internal What it writes is meant for a terminal, so redraws and colour codes are resolved. */
  isTerminal?: boolean;
  /** @internal Its results are instructions, so they stay whole when older output becomes pointers. */
  isLasting?: boolean;
}

/** A tool's effect. One that states none is taken to write. */
export const effectOf = (tool: Pick<Tool, "effect">): Effect => tool.effect ?? "write";

/** Lets `run` take typed arguments, which the turn has checked against `parameters`. */
export const defineTool = <Args>(tool: Tool<Args>): Tool => tool as Tool;

/** The schema of an object with these properties, of which `required` must be there. */
export const parameters = (properties: JsonObject, ...required: string[]): JsonObject => ({
  type: "object",
  properties,
  ...(required.length ? { required } : {}),
});
