/** Sends each key to whoever should have it: the chat as a whole, an open dialog, or the composer. */

import type { Chat } from "../chat.ts";
import { COMMANDS } from "../commands/list.ts";
import { cycleMode } from "../commands/mode.ts";
import { guarded } from "../tasks/guarded.ts";
import type { Key } from "../terminal/keys.ts";
import { openOutput } from "../transcript/outputs.ts";
import { actionOf, type Input } from "./bindings.ts";
import { compose } from "./composer.ts";

const GO_BACK_HINT = "Esc again goes back to a message.";

/** Acts on one key. */
export function onKey(chat: Chat, key: Exclude<Key, { type: "background" }>): void {
  const action =
    key.type === "key" ? actionOf(key.name, Boolean(chat.state.dialog ?? chat.state.completion)) : undefined;
  const input: Input | undefined =
    key.type === "key" ? action && { action } : { text: key.text, isPaste: key.type === "paste" };
  if (!input) return;
  const goesBack = action === "stop" && chat.state.hint === GO_BACK_HINT && !chat.state.dialog;
  chat.act.showHint(undefined);
  if (goesBack) guarded(chat, () => COMMANDS.back?.run(chat, "", ""));
  else if (action === "suspend") guarded(chat, () => chat.lendTerminal(suspend));
  else if (action === "mode") cycleMode(chat);
  else if (action === "expand") guarded(chat, () => openOutput(chat));
  else if (action === "redraw")
    guarded(chat, () => chat.lendTerminal(async () => process.stdout.write("\x1b[H\x1b[2J")));
  else if (!chat.state.dialog?.handle(input, chat.state.dialog) && !stopOrQuit(chat, input)) compose(chat, input);
  chat.screen.updateNow();
}

/** Says whether the input was one of the ways to stop something. */
function stopOrQuit(chat: Chat, { action }: Input): boolean {
  const { draft, work } = chat.state;
  if (action === "stop" && chat.state.completion) {
    chat.act.setCompletion(undefined);
  } else if (action === "clearOrQuit" && draft.text) {
    chat.act.clearDraft();
    chat.act.showHint(
      work ? "Cleared. Ctrl+C again stops the turn." : "Cleared (Ctrl+Y puts it back). Ctrl+C again quits.",
    );
  } else if (action === "stop" && !work && !draft.text) {
    chat.act.showHint(GO_BACK_HINT);
  } else if (action === "stop" || (action === "clearOrQuit" && work)) {
    work?.controller.abort();
  } else if (action === "clearOrQuit" || (action === "deleteOrQuit" && !draft.text)) {
    chat.quit();
  } else {
    return false;
  }
  return true;
}

/** Stops the whole job, as Ctrl+Z does in a shell. The timer fires once we are continued. */
function suspend(): Promise<void> {
  process.kill(0, "SIGTSTP");
  return new Promise((resolve) => setTimeout(resolve, 20));
}
