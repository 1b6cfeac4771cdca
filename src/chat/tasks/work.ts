/** Runs the chat's tasks one after another. The session's lock is taken by a task, never between two. */

import type { Caller } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { SPINNER_MS } from "../components/spinner.ts";
import { askApproval } from "../dialogs/approval.ts";
import { draftOf } from "../editor/draft.ts";
import { metered } from "../live-status.ts";
import { loadLanguages } from "../markdown/code.ts";
import type { Task } from "../state/state.ts";
import { turnView } from "../transcript/turn-view.ts";
import { guarded } from "./guarded.ts";

/** Runs a task now, or after those before it. */
export function enqueue(chat: Chat, task: Task): void {
  chat.act.queueTask(task);
  startNext(chat);
}

/** Puts text, and all that is queued behind it, back into the draft unsent. */
export function giveBack(chat: Chat, text = ""): void {
  const texts = [text, ...chat.state.queue.map(({ typed }) => typed)].filter(Boolean);
  chat.act.emptyQueue();
  if (texts.length)
    chat.act.setDraft(draftOf([...texts, chat.state.draft.text].filter(Boolean).join("\n"), chat.state.draft.cut));
}

function startNext(chat: Chat): void {
  const task = chat.state.work ? undefined : chat.state.queue[0];
  if (!task) return;
  const controller = new AbortController();
  const front: Caller["front"] = {
    onEvent: metered(chat, turnView(chat, { show: chat.act.showActivity })),
    approve: (request, signal) => askApproval(chat, request, signal),
    signal: controller.signal,
    diffs: true,
    onLock: (isHeld) => chat.state.follower?.onLock(isHeld),
  };
  const spinning = setInterval(() => chat.act.tick(performance.now()), SPINNER_MS);
  const work = async (): Promise<void> => {
    await guarded(chat, loadLanguages);
    await guarded(chat, () => task.run({ ...chat.caller, front }));
    clearInterval(spinning);
    if (controller.signal.aborted) giveBack(chat);
    chat.act.endWork();
    startNext(chat);
  };
  chat.act.startWork({ controller, started: performance.now(), done: work() });
}

/** Queues the question about the approval that this session waits for. */
export const queuePause = (chat: Chat): void =>
  enqueue(chat, { typed: "", run: async (caller) => (await import("../dialogs/pending.ts")).offerPause(chat, caller) });
