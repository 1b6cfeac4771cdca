/** Asks whether a call may run. */

import { describeRequest } from "../../core/describe.ts";
import type { Approval, ApprovalRequest } from "../../core/events.ts";
import { ABOUT_MODE } from "../../core/mode.ts";
import { inert } from "../../core/text.ts";
import { detailLines } from "../../print/style.ts";
import type { Chat } from "../chat.ts";
import { autoOffer } from "../commands/mode.ts";
import { diffRows } from "../diff/view.ts";
import { guarded } from "../tasks/guarded.ts";
import { wrapText } from "../terminal/cells.ts";
import { printBlock, printNotice } from "../transcript/print.ts";
import { type Choice, chooseCarefully } from "./choose.ts";
import { askLine } from "./dialogs.ts";
import { commandPattern, editRules } from "./edit-rule.ts";

/** The column at which a rule starts, beside its choice. */
const RULE_COLUMN = 26;

/** Prints the exact command or diff, whole, into the scrollback. */
export function printRequest(chat: Chat, request: Omit<ApprovalRequest, "rules">): void {
  const { detail, isDiff } = request;
  const body = isDiff ? diffRows(detail, chat.screen.width(), chat.theme) : detailLines(detail);
  printBlock(chat, [...wrapText(describeRequest(request), chat.screen.width(), "? ").map(chat.theme.warning), ...body]);
  chat.act.markBlock("approval");
}

/** Shows a call, and gives the person's answer. */
export async function askApproval(chat: Chat, request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const { rules } = request;
  const { runtime } = chat.caller;
  const auto = request.title ? undefined : await autoOffer(chat, request.folder);
  const grant = (granted: string[]): Approval => {
    runtime.grants.push(...granted);
    return { approved: true };
  };
  const save = async (granted: string[]): Promise<Approval> => {
    const { allowAlways } = await import("../../commands/save-config.ts");
    await guarded(chat, async () => {
      if (!granted.length) return;
      const key = await allowAlways(runtime, granted, request.folder);
      printNotice(chat, `Saved ${granted.join(", ")} in config.yaml, for ${key}.`);
    });
    return grant(granted);
  };
  const lasting: Choice<Approval>[] = [
    { label: "Yes, for this chat", hint: rules.join(", "), answer: () => grant(rules) },
    { label: "Always", hint: "saves that rule for this project", answer: () => save(rules) },
  ];
  const editing: Choice<Approval> = {
    label: "Always, but edit it",
    hint: "change the rule before it is saved",
    answer: async () => {
      const changed = await editRules(chat, rules, signal);
      return changed ? save(changed) : choose();
    },
  };
  const switching = auto && {
    label: "Yes, and auto mode",
    hint: "saves that mode for this project",
    answer: () => guarded(chat, auto.accept).then((): Approval => ({ approved: true })),
  };
  printRequest(chat, request);
  // Beside its choice, a long rule would be cut, and nobody should grant what they cannot read.
  const offer = inert(rules.join(", "));
  if (offer.length > chat.screen.width() - RULE_COLUMN)
    chat.screen.print(wrapText(`Choices 2 and 3 allow ${offer}`, chat.screen.width()).map(chat.theme.dim));
  if (auto) chat.screen.print(wrapText(ABOUT_MODE.auto, chat.screen.width()).map(chat.theme.dim));
  const choices: Choice<Approval>[] = [
    { label: request.title ? "Yes" : "Yes, once", answer: () => ({ approved: true }) },
    ...(rules.length ? lasting : []),
    ...(rules.some(commandPattern) ? [editing] : []),
    ...(switching ? [switching] : []),
    request.title
      ? { label: "No", answer: () => false }
      : { label: "No, and say why", answer: (reason) => askWhyNot(chat, signal, reason) },
  ];
  const lines = request.detail.split("\n").length;
  const extent = lines > chat.screen.height() / 2 ? ` (all ${lines} lines above)` : "";
  const choose = (): Promise<Approval> =>
    chooseCarefully(chat, `${request.title ? "Go ahead" : "Allow it"}${extent}? ${request.reason}`, choices, signal);
  const answer = await choose();
  if (auto) await guarded(chat, auto.settle);
  return answer;
}

/** A no, with the reason if the person gives one. */
export async function askWhyNot(
  chat: Chat,
  signal: AbortSignal,
  given?: string,
): Promise<{ approved: false; reason?: string }> {
  return {
    approved: false,
    reason:
      given ?? (await askLine(chat, { title: "Why not?", placeholder: "The model is told. Enter skips." }, signal)),
  };
}
