/** Runs the chat's tasks one after another. The session's lock is taken by a task, never between two. */

import type { Caller } from "../turn/caller.ts";
import { askApproval } from "./approval.ts";
import { draftOf } from "./draft.ts";
import { SPINNER_MS } from "./frame.ts";
import { guarded } from "./guarded.ts";
import { loadLanguages } from "./markdown/code.ts";
import type { Chat, Task } from "./state.ts";
import { turnView } from "./turn-view.ts";

/** Runs a task now, or after those before it. */
export function enqueue(chat: Chat, task: Task): void {
  chat.queue.push(task);
  startNext(chat);
}

/** Puts text, and all that is queued behind it, back into the draft unsent. */
export function giveBack(chat: Chat, text = ""): void {
  const texts = [text, ...chat.queue.splice(0).map(({ typed }) => typed)].filter(Boolean);
  if (texts.length) chat.draft = draftOf([...texts, chat.draft.text].filter(Boolean).join("\n"), chat.draft.cut);
}

function startNext(chat: Chat): void {
  const task = chat.work ? undefined : chat.queue.shift();
  if (!task) return;
  const view = turnView(chat);
  const controller = new AbortController();
  const front: Caller["front"] = {
    onEvent: view.onEvent,
    approve: (request, signal) => askApproval(chat, request, signal),
    signal: controller.signal,
    diffs: true,
    onLock: (isHeld) => chat.follower?.onLock(isHeld),
  };
  const spinning = setInterval(chat.screen.update, SPINNER_MS);
  const work = async (): Promise<void> => {
    await guarded(chat, loadLanguages);
    await guarded(chat, () => task.run({ ...chat.caller, options: { ...chat.caller.options }, front }, view));
    clearInterval(spinning);
    if (controller.signal.aborted) giveBack(chat);
    chat.work = undefined;
    startNext(chat);
  };
  chat.work = { view, controller, started: performance.now(), done: work() };
}

/** Queues the question about the approval that this session waits for. */
export const queuePause = (chat: Chat): void =>
  enqueue(chat, { typed: "", run: async (caller) => (await import("./pending.ts")).offerPause(chat, caller) });
