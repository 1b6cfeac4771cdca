/** Opens the chat, and puts the terminal back when it ends. */

import manifest from "../../package.json" with { type: "json" };
import { NoModel } from "../config/endpoint.ts";
import { deferred } from "../core/abort.ts";
import { inert } from "../core/text.ts";
import { openPause } from "../store/log-turns.ts";
import { sessionFiles } from "../store/paths.ts";
import type { Caller } from "../turn/caller.ts";
import { pointToEarlierTurns } from "../turn/earlier-turns.ts";
import { checkedPath } from "../turn/message.ts";
import { lastTurn } from "../turn/repair.ts";
import { configFlags } from "../turn/setup.ts";
import type { Chat } from "./chat.ts";
import { connectEarly } from "./connect-early.ts";
import { onKey } from "./editor/input.ts";
import { unfolded } from "./editor/pastes.ts";
import { watchBranch } from "./live-status.ts";
import { firstState, newStore } from "./state/store.ts";
import { refreshStatus, restartBackground, watchConfig } from "./status.ts";
import { guarded } from "./tasks/guarded.ts";
import { sendMessage } from "./tasks/send-message.ts";
import { takeBackSteering } from "./tasks/steering.ts";
import { submit } from "./tasks/submit.ts";
import { queuePause } from "./tasks/work.ts";
import { newAttention } from "./terminal/attention.ts";
import { fit } from "./terminal/cells.ts";
import { ASK_BACKGROUND, newKeyboard } from "./terminal/keyboard.ts";
import { newScreen } from "./terminal/screen.tsx";
import { hintIfEmpty } from "./transcript/hints.ts";
import { printNotice, shortPath } from "./transcript/print.ts";

/** A person who expects their old conversation should learn where it is before they write anything. */
async function explainEmptySession(chat: Chat): Promise<void> {
  const { runtime, options } = chat.caller;
  const loaded = await runtime.loadConfig(configFlags(options));
  if (!loaded.project || lastTurn(sessionFiles(runtime.paths, loaded.config.session).log)?.id) return;
  pointToEarlierTurns({ ...loaded, runtime, options, notify: (_, text) => printNotice(chat, text, "warning") });
}

/** Runs the chat until the person quits or the caller's signal aborts. */
export async function openChat(caller: Caller, files: string[], firstMessage = ""): Promise<void> {
  const { env, folder, paths } = caller.runtime;
  for (const file of files) checkedPath(file, folder);
  const ended = deferred<void>();
  const options = { ...caller.options, currentMode: () => chat.state.options.mode };
  const attention = newAttention(env, (codes) => process.stdout.write(codes));
  process.on("exit", attention.release);
  const store = newStore(firstState(options, env, files), () => {
    attention.see(store.state);
    screen.update();
  });
  const screen = newScreen(() => store.state, env.INK_SCREEN_READER === "true");
  const keyboard = newKeyboard(
    (key) => {
      if (key.type === "background") return chat.act.learnShades({ background: key.isLight ? "light" : "dark" }, env);
      const draftBefore = store.state.draft.text;
      guarded(chat, () => onKey(chat, key));
      connectEarly(chat, draftBefore);
    },
    // During a turn the field may belong to an approval, which no paste may answer.
    () => Boolean(store.state.dialog?.field && !store.state.work),
  );
  const takeTerminal = (): void => {
    chat.act.takeTerminal(performance.now());
    keyboard.take();
    attention.take();
    screen.open();
  };
  const releaseTerminal = (): void => {
    screen.close();
    attention.release();
    keyboard.release();
  };
  let lastLoan: Promise<unknown> = Promise.resolve();
  const chat: Chat = {
    get state() {
      return store.state;
    },
    get caller() {
      return { ...caller, options: store.state.options };
    },
    get theme() {
      return store.state.theme;
    },
    act: store.act,
    screen,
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
  const stopWatchingBranch = watchBranch(chat);
  const stopWatchingConfig = watchConfig(chat);
  caller.front.signal.addEventListener("abort", chat.quit);
  process.stdin.on("end", chat.quit);
  takeTerminal();
  if (chat.theme.hasColour) process.stdout.write(ASK_BACKGROUND);
  try {
    const isReady =
      hasModel || (await Promise.race([(await import("./commands/first-run.ts")).firstRun(chat), ended.promise]));
    if (isReady === false) throw new NoModel();
    await explainEmptySession(chat);
    await restartBackground(chat);
    if (caller.options.history !== false && openPause(sessionFiles(paths, chat.state.status.session).log))
      queuePause(chat);
    // An argument may come from a script, so a leading ! in it is only text.
    if (firstMessage.startsWith("/")) submit(chat, firstMessage, (text) => text);
    else if (firstMessage) sendMessage(chat, firstMessage, firstMessage);
    else await hintIfEmpty(chat);
    await ended.promise;
  } finally {
    // A turn in another process outlives this chat, so the steering messages that it has accepted stay with it.
    if (!chat.state.work) chat.act.setSteering(chat.state.steering.filter(({ posted }) => !posted));
    for (const typed of [...takeBackSteering(chat), ...chat.state.queue.map((task) => task.typed)])
      if (typed) printNotice(chat, `Not sent: ${unfolded(chat, typed)}`, "warning");
    chat.act.emptyQueue();
    chat.state.work?.controller.abort();
    await Promise.all([chat.state.work?.done, chat.state.stopBackground?.()]);
    stopWatchingConfig();
    stopWatchingBranch();
    chat.state.follower?.close();
    releaseTerminal();
  }
}
