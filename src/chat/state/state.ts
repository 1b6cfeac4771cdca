/** What an open chat knows. It is never changed in place: an action in actions.ts makes the next state. */

import type { Mode } from "../../core/mode.ts";
import type { SkillCommand } from "../../features/skills/commands.ts";
import type { Posted } from "../../store/mailbox.ts";
import type { Caller } from "../../turn/caller.ts";
import type { TurnOptions } from "../../turn/types.ts";
import type { Input } from "../editor/bindings.ts";
import type { Draft } from "../editor/draft.ts";
import type { Shade, Theme } from "../terminal/theme.ts";
import type { Run } from "../transcript/call-summary.ts";
import type { Question } from "./question.ts";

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
  /** A list that typing narrows. */
  menu?: Readonly<Menu>;
  /** Answers to choose from while the draft stays in use. */
  question?: Readonly<Question>;
  /** Its own text field. Without one, the draft stays in view. */
  field?: Draft;
  placeholder?: string;
  isSecret?: boolean;
  /** False passes the input on to the composer. */
  handle(input: Input, dialog: Readonly<Dialog>): boolean;
}

export interface Completion extends Menu {
  /** Where the word being completed starts. */
  from: number;
}

/** A message or a command in the queue. Tasks run one at a time. */
export interface Task {
  /** What was typed. It goes back into the draft if the task is never sent. */
  typed: string;
  /** It runs a turn, which can be steered. */
  isTurn?: boolean;
  run(caller: Caller): Promise<unknown>;
}

/** A message for the running turn that is not in the log yet. */
export interface SteeringMessage {
  /** With its pastes unfolded. */
  text: string;
  /** Sends it as a turn of its own, should the running one end first. */
  task: Task;
  /** Set once the turn has accepted it. */
  posted?: Posted;
}

/** The task that is running. */
export interface Work extends Pick<Task, "isTurn"> {
  controller: AbortController;
  started: number;
  done: Promise<void>;
}

export interface CallLine {
  name: string;
  arguments: string;
  agent?: string;
  isByPerson?: boolean;
}

export interface RunningCall extends CallLine {
  id: string;
  started: number;
  /** The end of its output so far. */
  tail: string;
}

/** The part of a turn that may still change, and so is not in the scrollback yet. */
export interface Activity {
  /** The unfinished rows of the reply. */
  reply: readonly string[];
  calls: readonly RunningCall[];
  /** The end of the reasoning, while the model thinks. */
  thought?: string;
}

export interface Output extends MenuItem {
  text: string;
  isDiff?: boolean;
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
  /** The name of the project's folder. */
  project?: string;
  branch?: string;
  /** USD that this chat's turns have cost in this session, where a price is known. */
  cost?: number;
  /** Some of the cost comes from the table of published prices, so the bill may differ. */
  isListPrice?: boolean;
  /** How many background commands are running. */
  processes?: number;
}

/** Shows what other processes add to the session. */
export interface Follower {
  /** Entries that are appended while this chat holds the lock were shown as events, and are not shown again. */
  onLock(isHeld: boolean): void;
  close(): void;
}

export type ChatState = Readonly<{
  /** The chat's own options, which change with /model, /thinking, /mode and /session. */
  options: Readonly<TurnOptions>;
  theme: Theme;
  /** What the terminal says of its background, and what the config says. The theme follows from these. */
  shades: Readonly<{ background: Shade; configured: Shade | "auto" }>;
  status: Readonly<Status>;
  /** The config's `notify`. */
  notifies?: boolean;
  /** Takes the place of the status line until the next key. */
  hint?: string;
  /** The clock of the spinner and the timers. It only moves while a task runs. */
  now: number;

  draft: Readonly<Draft>;
  /** Long pastes, by what stands for them in the draft. */
  pastes: ReadonlyMap<string, string>;
  completion?: Readonly<Completion>;
  /** Earlier prompts, newest first. Read from the log when first needed. */
  prompts?: readonly string[];
  /** Which of them is in the draft, and what the draft held before. */
  recall?: { index: number; stashed: Draft };
  /** Read afresh when a command is begun. */
  skills: readonly SkillCommand[];
  /** Files given on the command line, for the first message. */
  files: readonly string[];

  dialog?: Readonly<Dialog>;
  dialogClosed?: Promise<void>;
  /** When the chat last got the terminal back from another program. */
  terminalTakenAt: number;

  steering: readonly SteeringMessage[];
  queue: readonly Task[];
  work?: Work;
  activity: Readonly<Activity>;
  follower?: Follower;
  stopBackground?: () => Promise<void>;

  lastAnswer?: string;
  /** What Ctrl+O can open, oldest first. */
  outputs: readonly Output[];
  /** The reads and searches that are not in the scrollback yet. */
  run: Run;
  /** The kind of the last thing printed, which decides whether a blank line comes next. */
  lastBlock?: string;
}>;
