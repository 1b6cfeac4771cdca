/** Keeps the chat in step with its config: the status line, the theme, and which session it follows. */

import { basename } from "node:path";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import { knownModel } from "../config/known-models.ts";
import { messageOf } from "../core/errors.ts";
import { inert } from "../core/text.ts";
import { levelOf } from "../core/thinking.ts";
import { sessionFiles } from "../store/paths.ts";
import { readSkip, trustedWindow } from "../store/skip.ts";
import { watchOneFile } from "../store/watch.ts";
import { configFlags, modeOf } from "../turn/setup.ts";
import type { Chat } from "./chat.ts";
import { countProcesses } from "./live-status.ts";
import { follow } from "./transcript/follow.ts";

/** Reads the config afresh into the status line, and follows the session that it names. Throws if it is broken. */
export async function refreshStatus(chat: Chat): Promise<void> {
  const { runtime, options } = chat.caller;
  const loaded = await runtime.loadConfig(configFlags(options));
  const { session, thinking, theme, notify } = loaded.config;
  const files = sessionFiles(runtime.paths, session);
  chat.act.learnShades({ configured: theme }, runtime.env);
  chat.act.setNotifies(notify);
  if (session !== chat.state.status.session) {
    chat.state.follower?.close();
    chat.act.enterSession(session);
    if (options.history !== false) chat.act.setFollower(await follow(chat, files));
    if (chat.state.stopBackground) await restartBackground(chat);
  }
  countProcesses(chat);
  chat.act.updateStatus({ thinking: levelOf(thinking), mode: modeOf(chat.state.options, loaded.config.mode) });
  const endpoint = findEndpoint(loaded, runtime.env);
  chat.act.updateStatus({
    model: modelId(endpoint).replace(/\/$/, ""),
    window:
      endpoint.contextTokens ??
      trustedWindow(readSkip(files.skip, modelId(endpoint)).learnt) ??
      knownModel(endpoint)?.window,
  });
}

/** Runs the background work of the chat's present session, and of no other. */
export async function restartBackground(chat: Chat): Promise<void> {
  await chat.state.stopBackground?.();
  if (chat.caller.options.history !== false)
    chat.act.setBackground((await import("./tasks/background.ts")).startBackground(chat));
}

/**
 * Refreshes the status line when config.yaml is saved, or shows its fault there.
 * Returns the function that stops it.
 */
export function watchConfig(chat: Chat): () => void {
  const file = chat.caller.runtime.paths.configFile;
  const firstLine = (error: unknown): string =>
    inert(messageOf(error).replace(file, basename(file)).split("\n")[0] ?? "");
  return watchOneFile(file, async () => {
    if (chat.state.work || chat.state.dialog) return;
    chat.act.showHint(await refreshStatus(chat).then(() => undefined, firstLine));
  });
}
