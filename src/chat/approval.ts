/** Asks whether a call may run. No key that was meant for the draft can answer. */
import { describeRequest } from "../core/describe.ts";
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

export interface Choice<T> extends MenuItem {
  answer(): T | Promise<T>;
}

/** Prints the exact command or diff, whole, into the scrollback. */
export function printRequest(chat: Chat, request: Omit<ApprovalRequest, "rules">): void {
  const { detail, isDiff } = request;
  const body = isDiff
    ? diffRows(chat, detail)
    : inert(detail)
        .split("\n")
        .map((line) => `  ${line}`);
  printBlock(chat, [...wrapText(describeRequest(request), chat.screen.width(), "? ").map(chat.theme.warning), ...body]);
  chat.lastBlock = "approval";
}

/** Shows a call, and gives the person's answer. */
export function askApproval(chat: Chat, request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const { rules } = request;
  const { runtime } = chat.caller;
  const grant = (): Approval => {
    runtime.grants.push(...rules);
    return { approved: true };
  };
  const save = async (): Promise<Approval> => {
    const { writeConfigValues } = await import("../app/config.ts");
    const edits = rules.map((value) => ({ path: ["permissions", "allow"], value, append: true }));
    await guarded(chat, () => writeConfigValues(runtime.paths.configFile, edits));
    return grant();
  };
  const lasting: Choice<Approval>[] = [
    { label: "Yes, for this chat", hint: rules.join(", "), answer: grant },
    { label: "Always", hint: "saves that rule in config.yaml", answer: save },
  ];
  printRequest(chat, request);
  const choices: Choice<Approval>[] = [
    { label: "Yes, once", answer: () => ({ approved: true }) },
    ...(rules.length ? lasting : []),
    { label: "No, and say why", answer: () => askWhyNot(chat, signal) },
  ];
  return chooseCarefully(chat, `Allow it? ${request.reason}`, choices, signal);
}

/** A no, with the reason if the person gives one. */
export async function askWhyNot(chat: Chat, signal?: AbortSignal): Promise<Approval> {
  return {
    approved: false,
    reason: await askLine(chat, { title: "Why not?", placeholder: "The model is told. Enter skips." }, signal),
  };
}

/** A question that may appear while the person is typing. The first choice is yes, and the last is no. */
export async function chooseCarefully<T>(
  chat: Chat,
  title: string,
  choices: Choice<T>[],
  signal?: AbortSignal,
): Promise<T> {
  const shownAt = performance.now();
  const items = choices.map((choice, index) => ({ ...choice, label: `${index + 1}. ${choice.label}` }));
  const menu = { items, selected: chat.draft.text ? -1 : 0 };
  let isDraftNew = !chat.draft.text;

  const dialog = (answer: (choice: Choice<T>) => void): Dialog => ({
    title,
    placeholder: "Enter or a number chooses · Esc stops",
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
  });
  return (await show(chat, dialog, signal)).answer();
}
