/** While a chat is open it runs its session's due jobs, and shows what comes into the inbox. */

import { linkSignals } from "../../core/abort.ts";
import { attempt } from "../../core/errors.ts";
import { itemHeading } from "../../features/schedule/inbox-command.ts";
import { inboxFile, readInbox } from "../../features/schedule/inbox-file.ts";
import { runUntilStopped } from "../../features/schedule/runner.ts";
import { watchOneFile } from "../../store/watch.ts";
import type { Chat } from "../chat.ts";
import { messageRows, printBlock, printNotice, sourceRow } from "../transcript/print.ts";

const MOST_SHOWN = 10;

/** Starts for the chat's present session. Returns the function that stops it and waits. */
export function startBackground(chat: Chat): () => Promise<void> {
  const { runtime } = chat.caller;
  const { session } = chat.state.status;
  const stop = linkSignals();
  // Work that is cut short by leaving the chat must not end unnoticed.
  const log = (line: string): void => {
    if (stop.signal.aborted) printNotice(chat, line, "warning");
  };
  const warn = (line: string): void => printNotice(chat, line, "warning");
  const running = runUntilStopped({ runtime, session, signal: stop.signal, log, warn });

  function showUnread(isOpening: boolean): void {
    // Items wait for the end of the task, so that they do not land in the middle of a reply.
    if (chat.state.work) {
      chat.state.work.done.then(() => attempt(() => showUnread(isOpening)));
      return;
    }
    const { items, markRead } = readInbox(runtime.paths.state, 0);
    // The answer of a job in this session has just been shown as its turn.
    const unseen = items.filter(
      (item) => isOpening || item.session !== session || item.source === "heartbeat" || item.status !== "completed",
    );
    if (unseen.length > MOST_SHOWN) {
      printNotice(chat, `The inbox has ${unseen.length} new items. /inbox shows them.`, "warning");
      return;
    }
    for (const item of unseen)
      printBlock(chat, [
        sourceRow(chat, `inbox: ${itemHeading(item)}`),
        ...messageRows(chat, item.text, "final_answer"),
      ]);
    markRead();
  }

  attempt(() => showUnread(true));
  const stopWatching = watchOneFile(inboxFile(runtime.paths.state), () => attempt(() => showUnread(false)));
  return () => {
    stopWatching();
    stop.abort();
    return running;
  };
}
