import { reportError } from "../../core/errors.ts";
import type { Chat } from "../chat.ts";
import { printNotice } from "../transcript/print.ts";

/** Does something whose failure is shown, and never ends the chat. */
export async function guarded(chat: Chat, action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    printNotice(chat, reportError(error), "bad");
  }
  chat.screen.updateNow();
}
