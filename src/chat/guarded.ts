import { reportError } from "../core/errors.ts";
import type { Chat } from "./state.ts";
import { printNotice } from "./transcript.ts";

/** Does something whose failure is shown, and never ends the chat. */
export async function guarded(chat: Chat, action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    printNotice(chat, reportError(error), "bad");
  }
  chat.screen.updateNow();
}
