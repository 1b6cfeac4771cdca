/** A turn's side of steering: it takes the messages that were sent to it while it ran. */

import { type Entry, ofKind, type SteerEntry } from "../core/entries.ts";
import { lastRound } from "../core/rounds.ts";
import type { Log } from "../store/log.ts";
import { closeMailboxes, collect, openMailbox } from "../store/mailbox.ts";
import type { SessionFiles } from "../store/paths.ts";
import type { TurnParts } from "./parts.ts";

type Steered = Pick<TurnParts, "setup" | "recorder">;

/** A sub-agent hears only from its parent, and a turn without a log is in no session. */
const isSteerable = ({ setup, recorder }: Steered): boolean => Boolean(recorder.lockToken) && !setup.options.child;

/** Opens the turn's mailbox. */
export function acceptSteering(turn: Steered): void {
  if (isSteerable(turn)) openMailbox(turn.setup.files, turn.recorder.lockToken ?? "");
}

/** Moves the waiting messages into the log and returns them, except those that a killed process has already `logged`. */
function moveToLog(files: SessionFiles, logged: readonly Entry[], log: Pick<Log, "append" | "sync">): SteerEntry[] {
  let moved: SteerEntry[] = [];
  collect(files, (messages) => {
    const known = new Set(ofKind(logged, "steer").map(({ id }) => id));
    moved = messages.filter(({ id }) => !known.has(id));
    log.append(...moved);
    log.sync();
  });
  return moved;
}

/** Adds the messages that wait to the turn. True if there were any. */
export function takeSteering(turn: Steered): boolean {
  if (!isSteerable(turn)) return false;
  const { entries, record, sync, emit } = turn.recorder;
  const messages = moveToLog(turn.setup.files, entries(), { append: record, sync });
  for (const { text } of messages) emit({ type: "steer", text });
  return messages.length > 0;
}

/** Closes the mailbox and gives true. If a message arrived first, it joins the turn instead, and the result is false. */
export function closeUnlessSteered(turn: Steered): boolean {
  while (isSteerable(turn) && !closeMailboxes(turn.setup.files)) if (takeSteering(turn)) return false;
  return true;
}

/**
 * Logs the last messages of a turn that ends in any way, and closes its mailbox.
 * After a pause they stay in the mailbox, because nothing may stand between calls and their results.
 */
export function endSteering(turn: Steered): void {
  const entries = turn.recorder.entries();
  if (!isSteerable(turn) || !entries.length || closeMailboxes(turn.setup.files) || lastRound(entries)?.pause) return;
  while (!closeUnlessSteered(turn));
}

/** Logs the messages that the last turn accepted and never took, and counts them. Close that turn's calls first. */
export function recoverSteering(
  files: SessionFiles,
  last: readonly Entry[],
  log: Pick<Log, "append" | "sync">,
): number {
  let recovered = 0;
  while (!closeMailboxes(files)) recovered += moveToLog(files, last, log).length;
  return recovered;
}
