/** What a context window is told when it opens, and what it may ask of the world. */
import type { Entry, ImageRef } from "../core/entries.ts";
import type { NoticeTopic } from "../core/events.ts";
import type { Image, ModelRequest, Reply } from "../core/model.ts";
import type { Reminder } from "../core/reminder.ts";
import type { Skip } from "../store/skip.ts";
import type { History } from "./history.ts";

export interface WindowSettings {
  /** "provider/model". */
  model: string;
  protocol: string;
  callIds?: RegExp;
  /** False where a flag chose another model than the configured one. */
  isStandingModel: boolean;
  /** The window that the config or the server's own list gives. */
  contextTokens?: number;
  maxOutputTokens?: number;
  /** The configured limit on one tool's output. */
  toolOutputBytes: number;
  triggerTokens: number;
  keepTokens: number;
  /** False: room is made only where the window forces it, and never by a summary. */
  isCompacting: boolean;
  isCaching: boolean;
  /** All of a request but its messages. */
  request: Omit<ModelRequest, "messages">;
  /** The system prompt asks for an answer in JSON. */
  hasAnswerSchema?: boolean;
  /** Tools whose results are instructions, and so never become pointers. */
  lastingTools: string[];
  reminders: Reminder[];
  /** The turn in the log that is being continued. A new turn is known from its `user` entry. */
  currentTurn?: string;
}

export interface WindowPorts {
  /** This model's hint from the skip file. */
  skip: Skip;
  readHistory(skip: Skip): History;
  writeSkip(skip: Skip): void;
  /** Appends to the log. The entries come back through `add`. */
  record(...entries: Entry[]): void;
  notify(topic: NoticeTopic, text: string): void;
  /** Sends a request for a summary. Without it, none is made. */
  askForSummary?(request: ModelRequest): Promise<Reply>;
  /** The image, or undefined if it is gone. */
  loadImage(image: ImageRef): Image | undefined;
  /** Where the copy behind a pointer is kept, and the function that puts copies there. */
  pathOfCopy(name: string): string;
  saveCopies(copies: [name: string, text: string][]): void;
}
