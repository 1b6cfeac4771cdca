/** Runs the chat's tasks one after another. The session's lock is taken by a task, never between two. */

import { configFlags } from "../agent/setup.ts";
import type { Caller } from "../app/report.ts";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import { messageOf } from "../core/errors.ts";
import { sessionFiles } from "../store/paths.ts";
import { readSkip } from "../store/skip.ts";
import { askApproval } from "./approval.ts";
import { draftOf } from "./draft.ts";
import { follow } from "./follow.ts";
import { SPINNER_MS } from "./frame.ts";
import { loadLanguages } from "./markdown/code.ts";
import type { Chat, Task } from "./state.ts";
import { newTheme } from "./theme.ts";
import { printNotice } from "./transcript.ts";
import { turnView } from "./turn-view.ts";

/** Does something whose failure is shown, and never ends the chat. */
export async function guarded(chat: Chat, action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    printNotice(chat, messageOf(error), "bad");
  }
  chat.screen.updateNow();
}

/** Runs a task now, or after those before it. */
export function enqueue(chat: Chat, task: Task): void {
  chat.queue.push(task);
  startNext(chat);
}

/** Puts text, and all that is queued behind it, back into the draft unsent. */
export function giveBack(chat: Chat, text = ""): void {
  const texts = [text, ...chat.queue.splice(0).map(({ typed }) => typed)].filter(Boolean);
  if (texts.length) chat.draft = draftOf([...texts, chat.draft.text].filter(Boolean).join("\n"), chat.draft.cut);
}

function startNext(chat: Chat): void {
  const task = chat.work ? undefined : chat.queue.shift();
  if (!task) return;
  const view = turnView(chat);
  const controller = new AbortController();
  const front: Caller["front"] = {
    onEvent: view.onEvent,
    approve: (request, signal) => askApproval(chat, request, signal),
    signal: controller.signal,
    diffs: true,
    onLock: (isHeld) => chat.follower?.onLock(isHeld),
  };
  const spinning = setInterval(chat.screen.update, SPINNER_MS);
  const work = async (): Promise<void> => {
    await loadLanguages();
    await guarded(chat, () => task.run({ ...chat.caller, options: { ...chat.caller.options }, front }, view));
    clearInterval(spinning);
    if (controller.signal.aborted) giveBack(chat);
    chat.work = undefined;
    startNext(chat);
  };
  chat.work = { view, controller, started: performance.now(), done: work() };
}

/** Reads the config afresh into the status line, and follows the session that it names. Throws if it is broken. */
export async function refreshStatus(chat: Chat): Promise<void> {
  const { runtime, options } = chat.caller;
  const loaded = await runtime.loadConfig(configFlags(options));
  const { session, thinking, theme } = loaded.config;
  const files = sessionFiles(runtime.paths, session);
  if (theme !== "auto") [chat.theme, chat.isThemeFixed] = [newTheme(theme, runtime.env), true];
  if (session !== chat.status.session) {
    chat.follower?.close();
    Object.assign(chat.status, { session, tokens: 0 });
    chat.prompts = undefined;
    if (options.history !== false) chat.follower = await follow(chat, files);
    if (chat.stopBackground) await restartBackground(chat);
  }
  chat.status.thinking = thinking;
  const endpoint = findEndpoint(loaded, runtime.env);
  chat.status.model = modelId(endpoint).replace(/\/$/, "");
  chat.status.window = endpoint.contextTokens ?? readSkip(files.skip, modelId(endpoint)).window;
}

/** Queues the question about the approval that this session waits for. */
export const queuePause = (chat: Chat): void =>
  enqueue(chat, { typed: "", run: async (caller) => (await import("./pending.ts")).offerPause(chat, caller) });

/** Runs the background work of the chat's present session, and of no other. */
export async function restartBackground(chat: Chat): Promise<void> {
  await chat.stopBackground?.();
  if (chat.caller.options.history !== false)
    chat.stopBackground = (await import("./background.ts")).startBackground(chat);
}
