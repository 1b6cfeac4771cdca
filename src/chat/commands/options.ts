import type { TurnOptions } from "../../turn/types.ts";
import type { Chat } from "../chat.ts";
import { refreshStatus } from "../status.ts";

/** Changes the chat's own options, unless that leaves it unable to run a turn. The config stays as it is. */
export async function changeOptions(chat: Chat, options: TurnOptions): Promise<void> {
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
