/** Ctrl+O: opens any output of this chat whole. */
import { formatBytes } from "../../core/format.ts";
import type { Chat } from "../chat.ts";
import { pick } from "../dialogs/dialogs.ts";
import { diffRows } from "../diff/view.ts";
import type { Output } from "../state/state.ts";
import { printBlock, printNotice, printText, sourceRow } from "./print.ts";
import { endOfOutput } from "./saved-output.ts";

const LONGEST_SHOWN_BYTES = 2 * 1024 * 1024;
const TITLE = "Open which output?";

function printOutput(chat: Chat, { label, text, isDiff, file }: Output): void {
  const saved = file ? endOfOutput(file, LONGEST_SHOWN_BYTES) : undefined;
  printBlock(chat, [sourceRow(chat, label)], "output");
  if (isDiff) printBlock(chat, diffRows(text, chat.screen.width(), chat.theme), "output");
  else printText(chat, (saved?.text ?? text).trimEnd(), "output");
  chat.act.markBlock(undefined);
  if (saved?.isCut) printNotice(chat, `That was the last ${formatBytes(LONGEST_SHOWN_BYTES)} of ${file}`);
}

/** Lists the outputs, newest first. A second Ctrl+O takes the selected one. */
export async function openOutput(chat: Chat): Promise<void> {
  const { outputs, dialog } = chat.state;
  if (!outputs.length) return chat.act.showHint("There is no output to show.");
  if (dialog?.title === TITLE) return void dialog.handle({ action: "submit" }, dialog);
  // The list would wait behind an open question, which the newest output may help to answer.
  const chosen =
    dialog || outputs.length === 1
      ? outputs.at(-1)
      : await pick(chat, { title: TITLE, items: outputs.toReversed(), keepsHints: true });
  if (chosen) printOutput(chat, chosen);
}
