/** Connects to the model while a message is being typed, so that sending it does not wait for TLS. */

import { findEndpoint } from "../config/endpoint.ts";
import { configFlags } from "../turn/setup.ts";
import type { Chat } from "./chat.ts";

/** Call it after each key, with the draft as it was before. It acts on the first character of a message. */
export function connectEarly(chat: Chat, draftBefore: string): void {
  const { draft, dialog, work } = chat.state;
  if (draftBefore || dialog || work || !/^[^/!]/.test(draft.text)) return;
  // Whatever is wrong here is reported when the message is sent.
  connect(chat).catch(() => {});
}

async function connect({ caller: { runtime, options } }: Chat): Promise<void> {
  const { baseUrl } = findEndpoint(await runtime.loadConfig(configFlags(options)), runtime.env);
  if (baseUrl.startsWith("https:")) (await runtime.connections()).connectEarly(baseUrl);
}
