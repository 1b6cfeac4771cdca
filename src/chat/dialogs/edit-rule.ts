/** Lets the person change the pattern of a shell rule before it is saved. */

import { parseRule } from "../../core/rule.ts";
import { isNarrow } from "../../policy/prefixes.ts";
import type { Chat } from "../chat.ts";
import { draftOf } from "../editor/draft.ts";
import type { Dialog } from "../state/state.ts";
import { showDialog, typedInto } from "./dialogs.ts";

const TOO_WIDE = "That could run any code. Keep more of the command, or take out the *.";

/** The pattern of a rule that is about the shell. */
export function commandPattern(rule: string): string | undefined {
  const { name, pattern } = parseRule(rule) ?? {};
  return name === "shell" ? pattern : undefined;
}

/** The rules as edited, or undefined if the person went back. One whose pattern was emptied is left out. */
export async function editRules(chat: Chat, rules: string[], signal: AbortSignal): Promise<string[] | undefined> {
  const kept: string[] = [];
  for (const rule of rules) {
    const offered = commandPattern(rule);
    const pattern = offered && (await editPattern(chat, offered, signal));
    if (!offered) kept.push(rule);
    else if (pattern === undefined) return undefined;
    else if (pattern) kept.push(`shell(${pattern})`);
  }
  return kept;
}

function editPattern(chat: Chat, offered: string, signal: AbortSignal): Promise<string | undefined> {
  const build = (answer: (pattern?: string) => void): Dialog => ({
    title: "Commands to allow in this project · Enter saves · Esc goes back",
    field: draftOf(offered),
    handle(input, dialog) {
      const pattern = dialog.field?.text.trim() ?? "";
      if (input.action === "clearOrQuit") chat.state.work?.controller.abort();
      else if (input.action === "stop") answer(undefined);
      else if (input.action !== "submit") chat.act.changeDialog({ field: typedInto(dialog, input) });
      else if (isNarrow(pattern)) answer(pattern);
      else chat.act.changeDialog({ title: TOO_WIDE });
      return true;
    },
  });
  return showDialog(chat, build, signal);
}
