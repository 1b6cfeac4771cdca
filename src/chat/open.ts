/** Opens the chat, and puts the terminal back when it ends. */

import manifest from "../../package.json" with { type: "json" };
import { NoModel } from "../config/endpoint.ts";
import { deferred } from "../core/abort.ts";
import { inert } from "../core/text.ts";
import { openPause } from "../store/log-reader.ts";
import { sessionFiles } from "../store/paths.ts";
import type { Caller } from "../turn/caller.ts";
import { pointToEarlierTurns } from "../turn/earlier-turns.ts";
import { checkedPath } from "../turn/message.ts";
import { lastTurn } from "../turn/repair.ts";
import { configFlags } from "../turn/setup.ts";
import { fit } from "./cells.ts";
import { unfolded } from "./composer.ts";
import { draftOf } from "./draft.ts";
import { frameOf } from "./frame.ts";
import { guarded } from "./guarded.ts";
import { onKey } from "./input.ts";
import { newScreen } from "./screen.tsx";
import type { Chat } from "./state.ts";
import { refreshStatus, restartBackground, setTheme, watchConfig } from "./status.ts";
import { ASK_BACKGROUND, newKeyboard } from "./terminal.ts";
import { newTheme, shadeFrom } from "./theme.ts";
import { printNotice, shortPath } from "./transcript.ts";
import { queuePause } from "./work.ts";

/** A person who expects their old conversation should learn where it is before they write anything. */
async function explainEmptySession(chat: Chat): Promise<void> {
  const { runtime, options } = chat.caller;
  const loaded = await runtime.loadConfig(configFlags(options));
  if (!loaded.project || lastTurn(sessionFiles(runtime.paths, loaded.config.session).log)?.id) return;
  pointToEarlierTurns({ ...loaded, runtime, options, notify: (_, text) => printNotice(chat, text, "warning") });
}

/** Runs the chat until the person quits or the caller's signal aborts. */
export async function openChat(caller: Caller, files: string[]): Promise<void> {
  const { env, folder, paths } = caller.runtime;
  for (const file of files) checkedPath(file, folder);
  const ended = deferred<void>();
  const screen = newScreen(() => frameOf(chat));
  const keyboard = newKeyboard((key) => {
    if (key.type !== "background") guarded(chat, () => onKey(chat, key));
    else setTheme(chat, { background: key.isLight ? "light" : "dark" });
  });
  const takeTerminal = (): void => {
    chat.terminalTakenAt = performance.now();
    keyboard.take();
    screen.open();
  };
  const releaseTerminal = (): void => {
    screen.close();
    keyboard.release();
  };
  let lastLoan: Promise<unknown> = Promise.resolve();
  const chat: Chat = {
    caller: { ...caller, options: { ...caller.options, currentMode: () => chat.caller.options.mode } },
    screen,
    theme: newTheme(shadeFrom(env), env),
    shades: { background: shadeFrom(env), configured: "auto" },
    status: { model: "no model", mode: "ask", session: "", tokens: 0 },
    draft: draftOf(""),
    pastes: new Map(),
    files,
    queue: [],
    dialogClosed: Promise.resolve(),
    terminalTakenAt: 0,
    quit: ended.resolve,
    lendTerminal(use) {
      const lend = (): ReturnType<typeof use> => {
        releaseTerminal();
        return use().finally(takeTerminal);
      };
      const lent = lastLoan.then(lend, lend);
      lastLoan = lent;
      return lent;
    },
  };

  const place = inert(shortPath(folder, paths.home));
  screen.print([
    fit(`${chat.theme.bold("turnlog")} ${chat.theme.dim(`${manifest.version} · ${place}`)}`, screen.width()),
  ]);
  const hasModel = await refreshStatus(chat).then(
    () => true,
    (error) => (error instanceof NoModel ? false : Promise.reject(error)),
  );
  const stopWatchingConfig = watchConfig(chat);
  caller.front.signal.addEventListener("abort", chat.quit);
  process.stdin.on("end", chat.quit);
  takeTerminal();
  if (chat.theme.hasColour) process.stdout.write(ASK_BACKGROUND);
  try {
    const isReady = hasModel || (await Promise.race([(await import("./first-run.ts")).firstRun(chat), ended.promise]));
    if (isReady === false) throw new NoModel();
    await explainEmptySession(chat);
    await restartBackground(chat);
    if (caller.options.history !== false && openPause(sessionFiles(paths, chat.status.session).log)) queuePause(chat);
    await ended.promise;
  } finally {
    for (const { typed } of chat.queue.splice(0))
      if (typed) printNotice(chat, `Not sent: ${unfolded(chat, typed)}`, "warning");
    chat.work?.controller.abort();
    await Promise.all([chat.work?.done, chat.stopBackground?.()]);
    stopWatchingConfig();
    chat.follower?.close();
    releaseTerminal();
  }
}
