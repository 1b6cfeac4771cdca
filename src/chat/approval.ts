/** Asks whether a call may run. No key that was meant for the draft can answer. */

import { describeArguments } from "../core/describe.ts";
import type { Approval, ApprovalRequest } from "../core/events.ts";
import { inert } from "../core/text.ts";
import { wrapText } from "./cells.ts";
import { askLine, moveIn, show } from "./dialogs.ts";
import { draftOf } from "./draft.ts";
import type { Chat, Dialog, MenuItem } from "./state.ts";
import { diffRows, printBlock } from "./transcript.ts";
import { guarded } from "./work.ts";

/** Until the question has stood this long, a key was pressed without seeing it. */
const REACTION_MS = 400;

interface Choice extends MenuItem {
  answer(): Approval | Promise<Approval>;
}

/** Shows the exact call, and gives the person's answer. */
export async function askApproval(chat: Chat, request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const { theme, screen } = chat;
  const { name, detail, isDiff, agent } = request;
  const heading = `${agent ?? "The agent"} wants to call ${name}${isDiff ? ` on ${describeArguments(request.arguments, 4096)}` : ""}`;
  const body = isDiff
    ? diffRows(chat, detail)
    : inert(detail)
        .split("\n")
        .map((line) => `  ${line}`);
  printBlock(chat, [...wrapText(heading, screen.width(), "? ").map(theme.warning), ...body]);
  chat.lastBlock = "approval";
  const choices = choicesFor(chat, request, signal);
  return (await show<Choice>(chat, (answer) => approvalDialog(chat, request, choices, answer), signal)).answer();
}

function choicesFor(chat: Chat, { rules }: ApprovalRequest, signal: AbortSignal): Choice[] {
  const once: Choice = { label: "Yes, once", answer: () => ({ approved: true }) };
  const forChat: Choice = {
    label: "Yes, for this chat",
    hint: rules.join(", "),
    answer() {
      chat.caller.runtime.grants.push(...rules);
      return { approved: true };
    },
  };
  const always: Choice = {
    label: "Always",
    hint: "saves that rule in config.yaml",
    async answer() {
      const { writeConfigValues } = await import("../app/config.ts");
      const edits = rules.map((value) => ({ path: ["permissions", "allow"], value, append: true }));
      await guarded(chat, () => writeConfigValues(chat.caller.runtime.paths.configFile, edits));
      return forChat.answer();
    },
  };
  const no: Choice = {
    label: "No, and say why",
    answer: async () => ({
      approved: false,
      reason: await askLine(chat, { title: "Why not?", placeholder: "The model is told. Enter skips." }, signal),
    }),
  };
  return [once, ...(rules.length ? [forChat, always] : []), no].map((choice, index) => ({
    ...choice,
    label: `${index + 1}. ${choice.label}`,
  }));
}

function approvalDialog(
  chat: Chat,
  { reason }: ApprovalRequest,
  choices: Choice[],
  answer: (choice: Choice) => void,
): Dialog {
  const shownAt = performance.now();
  const menu = { items: choices, selected: chat.draft.text ? -1 : 0 };
  let isDraftNew = !chat.draft.text;
  return {
    title: `Allow it? ${reason}`,
    placeholder: "Enter or a number chooses · Esc stops the turn",
    menu,
    handle(input) {
      if (moveIn(menu, input)) return true;
      const hasSeenIt = performance.now() - shownAt > REACTION_MS;
      const typed = chat.draft.text.trim();
      isDraftNew &&= hasSeenIt || input.action === "submit";
      const byWord = isDraftNew && (/^y(es)?$/i.test(typed) ? choices[0] : /^no?$/i.test(typed) && choices.at(-1));
      const chosen =
        input.action === "submit" ? byWord || choices[menu.selected] : !typed && choices[Number(input.text) - 1];
      if (!hasSeenIt || !chosen) {
        if (input.text) menu.selected = -1;
        return false;
      }
      if (byWord) chat.draft = draftOf("");
      answer(chosen);
      return true;
    },
  };
}
