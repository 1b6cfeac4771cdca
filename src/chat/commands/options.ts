/** /model and /thinking, which change the chat's own options and never the config. */

import { DEMO } from "../../config/endpoint.ts";
import { AgentError } from "../../core/errors.ts";
import { THINKING_LEVELS } from "../../core/thinking.ts";
import type { TurnOptions } from "../../turn/types.ts";
import type { Chat } from "../chat.ts";
import { pickName, waitFor } from "../dialogs/dialogs.ts";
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

/** /model: by name, or from the server's list. */
export async function chooseModel(chat: Chat, argument: string): Promise<void> {
  if (!argument && chat.state.status.model === DEMO) {
    await (await import("./first-run.ts")).firstRun(chat);
    return;
  }
  const { serverModels, withCurrentProvider } = await import("../../commands/models.ts");
  const ask = async (): Promise<string | undefined> => {
    const listed = await waitFor(chat, "Asking the server for its models…", (signal) =>
      serverModels({ ...chat.caller, front: { signal } }),
    );
    const names = listed?.models.map(({ id }) => id);
    return names && pickName(chat, "Model for this chat", names, chat.state.status.model);
  };
  // A bare name means the provider in use here, which may not be the configured one.
  const model = await (argument ? withCurrentProvider(chat.caller, argument) : ask());
  if (!model) return;
  await change(chat, { model });
  printNotice(chat, `This chat now uses ${chat.state.status.model}.`);
}

/** /thinking: for the chat, or with a message for that one turn. */
export async function chooseThinking(chat: Chat, argument: string, typed: string): Promise<void> {
  const [, word, text] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const name = word?.toLowerCase() || (await pickName(chat, "Thinking level", THINKING_LEVELS));
  if (!name) return;
  const thinking = THINKING_LEVELS.find((level) => level === name);
  if (!thinking && name !== "default")
    throw new AgentError("usage", `The levels are ${THINKING_LEVELS.join(", ")} and default.`);
  if (text) return sendMessage(chat, typed, text, { thinking });
  await change(chat, { thinking });
  printNotice(chat, `Thinking is ${chat.state.status.thinking ?? "the provider's default"} for this chat.`);
}
