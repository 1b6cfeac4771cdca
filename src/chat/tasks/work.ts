/** Runs the chat's tasks one after another. The session's lock is taken by a task, never between two. */

import type { Caller } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { SPINNER_MS } from "../components/spinner.ts";
import { askApproval } from "../dialogs/approval.ts";
import { draftOf } from "../editor/draft.ts";
import { statusMeter } from "../live-status.ts";
import { loadLanguages } from "../markdown/code.ts";
import type { SteeringMessage, Task } from "../state/state.ts";
import { turnView } from "../transcript/turn-view.ts";
import { guarded } from "./guarded.ts";
import { forgetDelivered, postSteering, takeBackSteering } from "./steering.ts";

/** Runs a task now, or after those before it. */
export function enqueue(chat: Chat, task: Task): void {
  chat.act.queueTask(task);
  startNext(chat);
}

/** Gives a message to the running turn. If that ends first, the message becomes the next turn. */
export function steer(chat: Chat, message: SteeringMessage): void {
  chat.act.setSteering([...chat.state.steering, message]);
  deliverSteering(chat);
}

const deliverSteering = (chat: Chat): Promise<void> =>
  guarded(chat, async () => {
    await postSteering(chat).catch((error) => {
      giveBack(chat);
      throw error;
    });
    startNext(chat);
  });

/** Puts text, and all that waits behind it, back into the draft unsent. */
export function giveBack(chat: Chat, text = ""): void {
  const texts = [text, ...takeBackSteering(chat), ...chat.state.queue.map(({ typed }) => typed)].filter(Boolean);
  chat.act.emptyQueue();
  if (texts.length)
    chat.act.setDraft(draftOf([...texts, chat.state.draft.text].filter(Boolean).join("\n"), chat.state.draft.cut));
}

function startNext(chat: Chat): void {
  if (chat.state.work) return;
  chat.act.promoteSteering();
  const [task] = chat.state.queue;
  if (!task) return;
  const controller = new AbortController();
  // This cannot wait for the end of the task, because a turn that ends moves its steering messages into the log.
  controller.signal.addEventListener("abort", () => giveBack(chat));
  const draw = turnView(chat, { show: chat.act.showActivity });
  const meter = statusMeter(chat);
  const front: Caller["front"] = {
    onEvent(event) {
      draw(event);
      meter(event);
      if (event.type !== "turn_start") return;
      forgetDelivered(chat);
      deliverSteering(chat);
    },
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
  chat.act.startWork({ controller, isTurn: task.isTurn, started: performance.now(), done: work() });
}

/** Queues the question about the approval that this session waits for. */
export const queuePause = (chat: Chat): void =>
  enqueue(chat, {
    typed: "",
    isTurn: true,
    run: async (caller) => (await import("../dialogs/pending.ts")).offerPause(chat, caller),
  });
