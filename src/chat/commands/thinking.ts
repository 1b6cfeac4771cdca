import { checkThinking } from "../../config/options.ts";
import { THINKING_CHOICES } from "../../core/thinking.ts";
import type { Chat } from "../chat.ts";
import { pickName } from "../dialogs/dialogs.ts";
import { sendMessage } from "../tasks/send-message.ts";
import { printNotice } from "../transcript/print.ts";
import { changeOptions } from "./options.ts";

/** /thinking: for the chat, or with a message for that one turn. */
export async function chooseThinking(chat: Chat, argument: string, typed: string): Promise<void> {
  const [, word, text] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const name =
    word?.toLowerCase() || (await pickName(chat, "Thinking level", [...THINKING_CHOICES], chat.state.status.thinking));
  if (!name) return;
  const thinking = checkThinking(name);
  if (text) return sendMessage(chat, typed, text, { thinking });
  await changeOptions(chat, { thinking });
  printNotice(chat, `Thinking is ${chat.state.status.thinking ?? "the provider's default"} for this chat.`);
}
