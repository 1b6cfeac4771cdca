/** Looks after the messages that were typed for a running turn, until it has them. */

import { heldMailbox } from "../../store/mailbox.ts";
import { sessionFiles } from "../../store/paths.ts";
import type { Chat } from "../chat.ts";

/** True while a turn is under way, here or in another process. */
export function isTurnRunning({ state, caller }: Chat): boolean {
  if (state.work) return Boolean(state.work.isTurn);
  return Boolean(state.follower && heldMailbox(sessionFiles(caller.runtime.paths, state.status.session)));
}

/** A message that is typed after a command, such as /new, is meant for what comes after that command. */
export const canSteer = (chat: Chat): boolean =>
  chat.caller.options.history !== false && isTurnRunning(chat) && chat.state.queue.every(({ isTurn }) => isTurn);

/** Hands the turn the messages that it has not accepted yet. A turn that is still starting cannot accept any. */
export async function postSteering(chat: Chat): Promise<void> {
  if (chat.state.steering.every(({ posted }) => posted)) return;
  const send = await (await import("../../turn/send-steering.ts")).reachTurn(chat.caller);
  for (const message of chat.state.steering) {
    const posted = !message.posted && send?.(message.text);
    if (posted) chat.act.markPosted(message, posted);
  }
}

/** Stops showing the messages that are in the log by now. */
export const forgetDelivered = (chat: Chat): void =>
  chat.act.setSteering(chat.state.steering.filter(({ posted }) => posted?.isWaiting() ?? true));

/** Withdraws the messages, and gives what was typed for each that no turn has got. */
export function takeBackSteering(chat: Chat): string[] {
  const withdrawn = chat.state.steering.filter(({ posted }) => posted?.takeBack() ?? true);
  chat.act.setSteering([]);
  return withdrawn.map(({ task }) => task.typed);
}
