/** What the person is told of a background turn. */
import { describePause } from "../../core/describe.ts";
import { type Entry, ofKind } from "../../core/entries.ts";
import { paragraphs } from "../../core/text.ts";
import type { Outcome } from "../../turn/types.ts";
import type { Sender } from "./inbox-file.ts";

/** The answer, or why there is none. */
export function outcomeText(sender: Sender, { status, text, error, pause }: Outcome): string {
  if (pause) return `The ${sender.source} needs you. ${describePause(pause)}`;
  if (status === "interrupted") return interruptedText(sender);
  const verb = status === "limit_reached" ? "reached a limit" : "failed";
  return paragraphs(text, error && `The ${sender.source} ${verb}: ${error.message}`);
}

/** For a turn that was stopped, or whose runner died. */
export const interruptedText = ({ session, source }: Sender): string =>
  `The ${source} was interrupted, and is not run again. To see how far it got: agent history --session ${session}`;

/** The files that a turn changed, its sub-agents' included. */
export const changedPaths = (entries: readonly Entry[]): string[] =>
  ofKind(entries, "file_change").map(({ path }) => path);

/** Names the changed files; "" if there are none. */
export const changesText = ({ session, source }: Sender, paths: string[]): string =>
  paths.length
    ? `The ${source} changed ${[...new Set(paths)].join(", ")}. To take back the session's last turn: agent undo --session ${session}`
    : "";

/** The line for the runner's log. */
export const outcomeLine = ({ source }: Sender, { status, error }: Outcome): string =>
  `${source}: ${status.replace("_", " ")}${error ? `: ${error.message}` : ""}`;

/** Whether the answer is only HEARTBEAT_OK, apart from punctuation and emphasis. */
export const isQuiet = ({ status, text }: Outcome): boolean =>
  status === "completed" && text.replace(/[\s\p{P}`~]/gu, "").toUpperCase() === "HEARTBEATOK";
