/** /diff: what the agent has changed in this conversation. */
import { changedFiles } from "../../features/checkpoints/diff.ts";
import type { Caller } from "../../turn/caller.ts";
import type { Chat } from "../chat.ts";
import { changesRows } from "../diff/view.ts";
import { printBlock, printNotice } from "../transcript/print.ts";

const LIMIT = { rows: 400, remedy: "/diff FILE shows all" };

/** Prints every changed file within a limit, or the files whose names hold `part` whole. */
export async function printChanges(chat: Chat, caller: Caller, part: string): Promise<void> {
  const files = (await changedFiles(caller)).filter(({ name }) => name.includes(part.replace(/^(@|\.\/)/, "")));
  if (!files.length)
    return printNotice(chat, `The agent has changed no files${part && ` named like ${part}`} in this conversation.`);
  const limit = part ? { ...LIMIT, rows: Number.POSITIVE_INFINITY } : LIMIT;
  printBlock(chat, changesRows(files, chat.screen.width(), chat.theme, limit));
}
