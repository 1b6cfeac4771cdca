/** Keeps the chat in step with its config: the status line, the theme, and which session it follows. */
import { basename } from "node:path";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import { messageOf } from "../core/errors.ts";
import { inert } from "../core/text.ts";
import { sessionFiles } from "../store/paths.ts";
import { readSkip, trustedWindow } from "../store/skip.ts";
import { watchOneFile } from "../store/watch.ts";
import { configFlags, modeOf } from "../turn/setup.ts";
import { follow } from "./follow.ts";
import type { Chat } from "./state.ts";
import { newTheme } from "./theme.ts";

/** Reads the config afresh into the status line, and follows the session that it names. Throws if it is broken. */
export async function refreshStatus(chat: Chat): Promise<void> {
  const { runtime, options } = chat.caller;
  const loaded = await runtime.loadConfig(configFlags(options));
  const { session, thinking, theme } = loaded.config;
  const files = sessionFiles(runtime.paths, session);
  setTheme(chat, { configured: theme });
  if (session !== chat.status.session) {
    chat.follower?.close();
    Object.assign(chat.status, { session, tokens: 0 });
    chat.prompts = undefined;
    if (options.history !== false) chat.follower = await follow(chat, files);
    if (chat.stopBackground) await restartBackground(chat);
  }
  chat.status.thinking = thinking;
  chat.status.mode = modeOf(chat.caller.options, loaded.config.mode);
  const endpoint = findEndpoint(loaded, runtime.env);
  chat.status.model = modelId(endpoint).replace(/\/$/, "");
  chat.status.window = endpoint.contextTokens ?? trustedWindow(readSkip(files.skip, modelId(endpoint)).learnt);
}

/** Runs the background work of the chat's present session, and of no other. */
export async function restartBackground(chat: Chat): Promise<void> {
  await chat.stopBackground?.();
  if (chat.caller.options.history !== false)
    chat.stopBackground = (await import("./background.ts")).startBackground(chat);
}

/** Takes in what is now known of the background or the configured theme. */
export function setTheme(chat: Chat, news: Partial<Chat["shades"]>): void {
  const { background, configured } = Object.assign(chat.shades, news);
  chat.theme = newTheme(configured === "auto" ? background : configured, chat.caller.runtime.env);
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
    if (chat.work || chat.dialog) return;
    chat.hint = await refreshStatus(chat).then(() => undefined, firstLine);
    chat.screen.update();
  });
}
