/** The only way from a turn to its log and to its front end. Secrets are masked on both paths. */

import type { Entry, LoggedTurn } from "../core/entries.ts";
import type { AgentEvent, FrontEnd } from "../core/events.ts";
import { redact, redactContent } from "../core/secrets.ts";
import { newId } from "../core/text.ts";
import type { Log } from "../store/log.ts";

export interface Recorder {
  readonly turnId: string;
  /** Names the lock that is held; undefined if nothing is stored. */
  readonly lockToken: string | undefined;
  /** This turn's entries, from its `user` entry on. What is recorded before that belongs to the turn before. */
  entries(): readonly Entry[];
  record(...entries: Entry[]): void;
  /** Calls the listener with all that is recorded from now on. */
  onRecord(listener: (entries: Entry[]) => void): void;
  /** Returns once all that was recorded would survive a power cut. */
  sync(): void;
  emit(event: AgentEvent): void;
}

interface Audience {
  front: FrontEnd;
  secrets: string[];
  options: { child?: { id: string } };
}

/** Passes an event to the front end, with secrets masked and the sub-agent named. */
export function emitTo({ front, secrets, options: { child } }: Audience, event: AgentEvent): void {
  // Deltas come by the thousand, and their only content is their text.
  const isDelta = event.type === "text_delta" || event.type === "reasoning_delta";
  const masked = isDelta ? { ...event, text: redact(event.text, secrets) } : redactContent(event, secrets);
  front.onEvent?.({ ...masked, ...(child && { agent: child.id }) });
}

function maskEntry(entry: Entry, secrets: string[]): Entry {
  const masked = redactContent(entry, secrets);
  const lostArguments =
    entry.kind === "tool_call" && masked.kind === "tool_call" && masked.arguments !== entry.arguments;
  return lostArguments ? { ...masked, masked: true } : masked;
}

/** A recorder for a new turn, or for the logged turn that goes on. */
export function openRecorder(setup: Audience, log: Log, resumed?: LoggedTurn): Recorder {
  const own = [...(resumed?.entries ?? [])];
  const listeners: ((entries: Entry[]) => void)[] = [];
  return {
    turnId: resumed?.id ?? newId(),
    lockToken: log.token,
    entries: () => own,
    record(...entries) {
      const masked = entries.map((entry) => maskEntry(entry, setup.secrets));
      log.append(...masked);
      for (const entry of masked) if (own.length || entry.kind === "user") own.push(entry);
      for (const listener of listeners) listener(masked);
    },
    onRecord: (listener) => void listeners.push(listener),
    sync: () => log.sync(),
    emit: (event) => emitTo(setup, event),
  };
}
