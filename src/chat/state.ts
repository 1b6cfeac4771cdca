/** The data of an open chat. The other files of this folder are functions over it. */

import type { AgentEvent } from "../core/events.ts";
import type { Mode } from "../core/mode.ts";
import type { Caller } from "../turn/caller.ts";
import type { Input } from "./bindings.ts";
import type { Draft } from "./draft.ts";
import type { Screen } from "./screen.tsx";
import type { Shade, Theme } from "./theme.ts";

export interface MenuItem {
  label: string;
  hint?: string;
}

export interface Menu {
  items: MenuItem[];
  /** -1 for none. */
  selected: number;
  /** In a narrow window the labels are cut, so that the hints stay in view. */
  keepsHints?: boolean;
}

/** A question that takes the keys until it is answered. */
export interface Dialog {
  title: string;
  menu?: Menu;
  /** Its own text field. Without one, the draft stays in view. */
  field?: Draft;
  placeholder?: string;
  isSecret?: boolean;
  /** False passes the input on to the composer. */
  handle(input: Input): boolean;
}

export interface Completion extends Menu {
  /** Where the word being completed starts. */
  from: number;
}

/** Something that waits for the turn before it. */
export interface Task {
  /** What was typed. It goes back into the draft if the task is never sent. */
  typed: string;
  run(caller: Caller, view: TurnView): Promise<unknown>;
}

export interface TurnView {
  onEvent(event: AgentEvent): void;
  liveRows(spinner: string): string[];
}

export interface Output {
  text: string;
  /** Where the whole of it is. */
  file?: string;
}

export interface Status {
  model: string;
  mode: Mode;
  thinking?: string;
  session: string;
  tokens: number;
  window?: number;
}

/** Shows what other processes add to the session. */
export interface Follower {
  /** What is appended while we hold the lock is ours, and has been shown as events. */
  onLock(isHeld: boolean): void;
  close(): void;
}

export interface Chat {
  /** Its options are the chat's own, and change with /model, /thinking and /session. */
  caller: Caller;
  screen: Screen;
  theme: Theme;
  status: Status;
  /** Takes the place of the status line until the next key. */
  hint?: string;
  draft: Draft;
  /** Long pastes, by what stands for them in the draft. */
  pastes: Map<string, string>;
  completion?: Completion;
  dialog?: Dialog;
  dialogClosed: Promise<void>;
  /** When the chat last got the terminal back from another program. */
  terminalTakenAt: number;
  /** Earlier prompts, newest first. Read from the log when first needed. */
  prompts?: string[];
  /** Which of them is in the draft, and what the draft held before. */
  recall?: { index: number; stashed: Draft };
  /** Files given on the command line, for the first message. */
  files: string[];
  queue: Task[];
  work?: { view: TurnView; controller: AbortController; started: number; done: Promise<void> };
  follower?: Follower;
  stopBackground?: () => Promise<void>;
  /** What the terminal says of its background, and what the config says. The theme follows from these. */
  shades: { background: Shade; configured: Shade | "auto" };
  lastAnswer?: string;
  /** What Ctrl+O shows: first the last tool output, then the last reasoning. */
  lastOutput?: Output;
  lastThought?: Output;
  shownOutput?: Output;
  /** The kind of the last thing printed, which decides whether a blank line comes next. */
  lastBlock?: string;
  /** Gives the terminal to another program for a while. */
  lendTerminal<T>(use: () => Promise<T>): Promise<T>;
  quit(): void;
}
