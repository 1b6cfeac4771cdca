/**
 * Shows the text of one reply as it streams.
 *
 * Most servers say only at the end whether text was commentary, and the scrollback cannot be restyled. So short text
 * stays in the live area until that is known, and text that outgrows it is taken to be the answer.
 */
import type { Phase } from "../core/entries.ts";
import { type MarkdownStream, markdownStream } from "./markdown/stream.ts";
import type { Chat } from "./state.ts";
import { messageRows, printBlock } from "./transcript.ts";

export interface ReplyView {
  add(text: string, phase?: Phase): void;
  /** Moves finished rows to the scrollback, and gives those that may still change. */
  liveRows(): string[];
  /** Prints the rest. */
  settle(phase: Phase): void;
  /** Forgets the text, and says whether some of it is in the scrollback already. */
  discard(): boolean;
}

const HELD_ROWS = 6;

/** A view with no text yet. It can be used again after `settle` or `discard`. */
export function replyView(chat: Chat): ReplyView {
  let unprinted = "";
  let phase: Phase | undefined;
  let stream: MarkdownStream | undefined;
  let hasPrinted = false;

  function print(rows: string[]): void {
    if (hasPrinted) chat.screen.print(rows);
    else printBlock(chat, rows);
    hasPrinted ||= rows.length > 0;
  }

  function advance(open: MarkdownStream): void {
    print(open.push(unprinted, chat.screen.width()));
    unprinted = "";
  }

  function discard(): boolean {
    const wasPrinted = hasPrinted;
    [unprinted, phase, stream, hasPrinted] = ["", undefined, undefined, false];
    return wasPrinted;
  }

  function settle(known: Phase): void {
    if (stream) advance(stream);
    print(stream ? stream.end(chat.screen.width()) : messageRows(chat, unprinted, phase ?? known));
    discard();
  }

  return {
    settle,
    discard,
    add(text, newPhase) {
      if (phase && newPhase !== phase) settle(phase);
      phase = newPhase;
      unprinted += stream || unprinted ? text : text.trimStart();
    },
    liveRows() {
      const isShort = !stream && unprinted.length < HELD_ROWS * chat.screen.width();
      const held = isShort ? messageRows(chat, unprinted, phase ?? "final_answer") : [];
      if (isShort && held.length <= HELD_ROWS) return held.length ? ["", ...held] : [];
      stream ??= markdownStream(chat.theme);
      advance(stream);
      return [...(hasPrinted ? [] : [""]), ...stream.preview(chat.screen.width())];
    },
  };
}
