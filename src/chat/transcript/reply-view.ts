/**
 * Shows the text of one reply as it streams.
 *
 * Most servers say only at the end whether text was commentary, and the scrollback cannot be restyled. So short text
 * stays in the live area until that is known, and text that outgrows it is taken to be the answer.
 */
import type { Phase } from "../../core/entries.ts";
import type { Chat } from "../chat.ts";
import { type MarkdownStream, markdownStream } from "../markdown/stream.ts";
import { messageRows, printBlock } from "./print.ts";

interface ReplyView {
  add(text: string, phase?: Phase): void;
  /** Prints the rest. */
  settle(phase: Phase): void;
  /** Forgets the text, and says whether some of it is in the scrollback already. */
  discard(): boolean;
}

const HELD_ROWS = 6;
/** Text is laid out this often, and not for each delta. */
const LAYOUT_MS = 33;

/** A view with no text yet, which gives `show` the rows that may still change. It can be used again after `settle` or `discard`. */
export function replyView(chat: Chat, show: (rows: string[]) => void): ReplyView {
  let unprinted = "";
  let phase: Phase | undefined;
  let stream: MarkdownStream | undefined;
  let hasPrinted = false;
  let timer: NodeJS.Timeout | undefined;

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
    clearTimeout(timer);
    [unprinted, phase, stream, hasPrinted, timer] = ["", undefined, undefined, false, undefined];
    show([]);
    return wasPrinted;
  }

  function settle(known: Phase): void {
    if (stream) advance(stream);
    print(stream ? stream.end(chat.screen.width()) : messageRows(chat, unprinted, phase ?? known));
    discard();
  }

  /** Moves finished rows to the scrollback, and gives the others. */
  function layOut(): string[] {
    const isShort = !stream && unprinted.length < HELD_ROWS * chat.screen.width();
    const held = isShort ? messageRows(chat, unprinted, phase ?? "final_answer") : [];
    if (isShort && held.length <= HELD_ROWS) return held.length ? ["", ...held] : [];
    stream ??= markdownStream(chat.theme);
    advance(stream);
    return [...(hasPrinted ? [] : [""]), ...stream.preview(chat.screen.width())];
  }

  return {
    settle,
    discard,
    add(text, newPhase) {
      if (phase && newPhase !== phase) settle(phase);
      phase = newPhase;
      unprinted += stream || unprinted ? text : text.trimStart();
      timer ??= setTimeout(() => {
        timer = undefined;
        show(layOut());
        chat.screen.updateNow();
      }, LAYOUT_MS);
    },
  };
}
