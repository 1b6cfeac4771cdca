/** What a context window is given, and the private record that the files of this folder work on. */

import type { Endpoint } from "../config/endpoint.ts";
import type { Config } from "../config/schema.ts";
import type { Entry, ImageRef } from "../core/entries.ts";
import type { NoticeTopic } from "../core/events.ts";
import type { Image, ModelRequest, Reply } from "../core/model.ts";
import type { SessionFiles } from "../store/paths.ts";
import type { Skip } from "../store/skip.ts";
import type { History } from "./history.ts";

export interface WindowSettings extends Pick<ModelRequest, "system" | "tools" | "thinking" | "schema" | "cacheKey"> {
  /** Absent where the turn has no log. */
  files?: Pick<SessionFiles, "log" | "skip">;
  /** The id of the turn that the window serves. */
  currentTurn: string;
  /** That turn is the log's last one, and goes on. */
  isResumed: boolean;
  /** "provider/model". */
  model: string;
  endpoint: Pick<Endpoint, "protocol" | "dialect" | "contextTokens" | "maxOutputTokens">;
  /** False where a flag chose another model than the configured one. */
  isStandingModel: boolean;
  compaction: Config["compaction"];
  toolOutputBytes: number;
  signal: AbortSignal;
}

export interface WindowPorts {
  /** Appends to the log. The entries come back through `add` before this returns. */
  record(...entries: Entry[]): void;
  notify(topic: NoticeTopic, text: string): void;
  /** Absent where no model may be asked. */
  askForSummary?(request: ModelRequest): Promise<Reply>;
  loadImage(image: ImageRef): Image | undefined;
  /** Saves a tool's output, and gives the note that says where it is. */
  saveOutput(output: string): string;
  writeSkip(skip: Skip): void;
}

export interface WindowState extends WindowSettings, WindowPorts {
  history: History;
  skip: Skip;
  /** The current turn's entries, as the model is shown them. */
  entries: Entry[];
  /** Parts of a request that the server has refused in this turn. */
  refused: Set<"thinking" | "schema" | "images" | "summary">;
  /** A lower limit on tool output, learnt from a rejection that gave no numbers. */
  outputCap?: number;
  hasCompacted?: boolean;
}

/** The model's window in tokens, where it is known. */
export const windowOf = ({ endpoint, skip }: WindowState): number | undefined => endpoint.contextTokens ?? skip.window;
