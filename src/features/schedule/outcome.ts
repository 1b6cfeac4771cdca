/** What heartbeats and jobs have in common: an ordinary turn with nobody at it, whose outcome becomes an inbox item. */
import { describePause } from "../../core/describe.ts";
import { type Entry, ofKind } from "../../core/entries.ts";
import type { AgentEvent, FrontEnd, TurnResult } from "../../core/events.ts";
import type { InboxItem } from "../../core/extension.ts";
import { newId, paragraphs } from "../../core/text.ts";
import { addToInbox } from "./inbox-file.ts";
import type { TaskContext } from "./task.ts";

export type Origin = Pick<InboxItem, "session" | "source">;

/** An item that is new now. */
export const newItem = (origin: Origin, status: InboxItem["status"], text: string, id = newId()): InboxItem => ({
  id,
  time: new Date().toISOString(),
  ...origin,
  status,
  text,
});

/** The front end of a background turn. It approves nothing, and a memory write goes to the inbox at once. */
export function unattended(
  { runtime, signal, log }: TaskContext,
  origin: Origin,
  onStart: (turn: string) => void,
): FrontEnd {
  function onEvent(event: AgentEvent): void {
    if (event.type === "turn_start" && !event.agent) {
      onStart(event.turn);
      log(`${origin.source}: started in the session ${origin.session}`);
    }
    if (event.type !== "notice") return;
    log(`${origin.source}: ${event.text}`);
    if (event.topic === "memory") addToInbox(runtime.paths.state, newItem(origin, "note", event.text));
  }
  return { signal, onEvent };
}

/** What the person is told of how a turn ended. */
export function outcomeText(source: string, { status, text, error, pause }: Omit<TurnResult, "usage">): string {
  if (pause) return `The ${source} needs you. ${describePause(pause)}`;
  if (status === "interrupted") return interruptedText(source);
  return paragraphs(
    text,
    error && `The ${source} ${status === "limit_reached" ? "reached a limit" : "failed"}: ${error.message}`,
  );
}

/** The files that a turn's file tools changed, its sub-agents' included. */
export const changedPaths = (entries: readonly Entry[]): string[] =>
  ofKind(entries, "file_change").map(({ path }) => path);

/** What the person is told of the files that a turn changed; "" if there are none. */
export const changesText = ({ session, source }: Origin, paths: string[]): string =>
  paths.length
    ? `The ${source} changed ${[...new Set(paths)].join(", ")}. To take back the session's last turn: agent undo --session ${session}`
    : "";

/** What the person is told of a turn that was stopped or whose runner died. */
export const interruptedText = (source: string): string =>
  `The ${source} was interrupted, and is not run again. agent history shows how far it got.`;

/** Just HEARTBEAT_OK, give or take punctuation and emphasis. */
export const isQuiet = ({ status, text }: Pick<TurnResult, "status" | "text">): boolean =>
  status === "completed" && text.replace(/[\s\p{P}`~]/gu, "").toUpperCase() === "HEARTBEATOK";
