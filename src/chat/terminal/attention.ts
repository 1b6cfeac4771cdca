/** Tells a person who is looking elsewhere what the chat is doing, by the window's title, and by a bell or notification. */

import { inert, oneLine } from "../../core/text.ts";
import type { Environment } from "../../core/tool.ts";
import type { ChatState } from "../state/state.ts";

const LONG_TURN_MS = 10_000;
const SAVE_TITLE = "\x1b[22;2t";
const titled = (title: string): string => `\x1b]2;${title}\x1b\\`;
/** A terminal that cannot save titles goes back to its own when given an empty one. */
const RESTORE_TITLE = `${titled("")}\x1b[23;2t`;
const NEEDS_ANSWER = "Needs an answer";
const DONE = "Done";

/** A desktop notification on terminals that are known to show one. tmux and screen pass on only the bell. */
function alertFor(text: string, { TERM, TERM_PROGRAM = "", TMUX, STY }: Environment): string {
  if (TMUX || STY) return "\x07";
  if (TERM === "xterm-kitty") return `\x1b]99;;${text}\x1b\\`;
  return ["iTerm.app", "WezTerm", "ghostty"].includes(TERM_PROGRAM) ? `\x1b]9;${text}\x1b\\` : "\x07";
}

interface Attention {
  /** Is given each new state. */
  see(state: ChatState): void;
  /** The title is ours between `take` and `release`. */
  take(): void;
  release(): void;
}

export function newAttention(env: Environment, write: (codes: string) => void): Attention {
  let last: ChatState | undefined;
  let shownTitle: string | undefined;
  let isTaken = false;
  let isDone = false;
  /** Time in a dialog or an editor is not time spent waiting. */
  let attendedAt = 0;

  function titleOf({ dialog, work, status }: ChatState): string {
    const stage = dialog?.question ? NEEDS_ANSWER : work ? "Working" : isDone && DONE;
    return [stage, "turnlog", status.project && inert(oneLine(status.project, 60))].filter(Boolean).join(" · ");
  }

  function showTitle(): void {
    const title = last && titleOf(last);
    if (!isTaken || !title || title === shownTitle) return;
    shownTitle = title;
    write(titled(title));
  }

  return {
    see(state) {
      const before = last ?? state;
      last = state;
      if (before.dialog) attendedAt = state.now;
      const ended = state.work ? undefined : before.work;
      const waited = ended ? state.now - Math.max(ended.started, attendedAt, state.terminalTakenAt) : 0;
      const endsLongTurn = waited >= LONG_TURN_MS && !ended?.controller.signal.aborted && !state.queue.length;
      isDone = endsLongTurn || (isDone && !state.work && state.draft === before.draft);
      showTitle();
      const asks = state.dialog?.question && !before.dialog;
      if ((asks || endsLongTurn) && state.notifies && isTaken) write(alertFor(titleOf(state), env));
    },
    take() {
      if (!isTaken) write(SAVE_TITLE);
      isTaken = true;
      showTitle();
    },
    release() {
      if (isTaken) write(RESTORE_TITLE);
      [isTaken, shownTitle] = [false, undefined];
    },
  };
}
