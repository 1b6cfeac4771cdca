/** /thinking, and the one way to change the chat's own options. The config stays as it is. */

import { checkThinking } from "../../config/options.ts";
import { THINKING_LEVELS } from "../../core/thinking.ts";
import type { TurnOptions } from "../../turn/types.ts";
import type { Chat } from "../chat.ts";
import { pickName } from "../dialogs/dialogs.ts";
import { refreshStatus } from "../status.ts";
import { sendMessage } from "../tasks/send-message.ts";
import { printNotice } from "../transcript/print.ts";

/** Changes the chat's options, unless that leaves it unable to run a turn. */
export async function change(chat: Chat, options: TurnOptions): Promise<void> {
  const before = chat.caller.options;
  chat.act.setOptions({ ...before, ...options });
  try {
    await refreshStatus(chat);
  } catch (error) {
    chat.act.setOptions(before);
    await refreshStatus(chat).catch(() => {});
    throw error;
  }
}

/** /thinking: for the chat, or with a message for that one turn. */
export async function chooseThinking(chat: Chat, argument: string, typed: string): Promise<void> {
  const [, word, text] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const name =
    word?.toLowerCase() ||
    (await pickName(chat, "Thinking level", ["default", ...THINKING_LEVELS], chat.state.status.thinking));
  if (!name) return;
  const thinking = checkThinking(name);
  if (text) return sendMessage(chat, typed, text, { thinking });
  await change(chat, { thinking });
  printNotice(chat, `Thinking is ${chat.state.status.thinking ?? "the provider's default"} for this chat.`);
}
