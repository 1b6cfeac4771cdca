/** Offers the approval that a session waits for. No lock is held while the person thinks. */

import { detailOf } from "../../calls/preview.ts";
import type { PauseAnswer } from "../../core/events.ts";
import { shellSubject } from "../../tools/shell.ts";
import type { Caller } from "../../turn/caller.ts";
import { findPauses, resumeTurn } from "../../turn/resume.ts";
import { basicTools } from "../../turn/toolkit.ts";
import type { Chat } from "../chat.ts";
import { printNotice } from "../transcript/print.ts";
import { askWhyNot, printRequest } from "./approval.ts";
import { type Choice, chooseCarefully } from "./choose.ts";

/**
 * Asks about the waiting calls and resumes their turn.
 * It is a task, so that Esc puts it off and messages wait behind it.
 */
export async function offerPause(chat: Chat, { runtime, options, front }: Caller): Promise<void> {
  const [pause] = findPauses(runtime.paths, chat.state.status.session);
  if (!pause) return printNotice(chat, "Nothing waits for approval in this session.");
  const folder = pause.settings.folder ?? "";
  for (const call of pause.calls)
    printRequest(chat, {
      ...call,
      ...(await detailOf(
        call.name === "shell" ? shellSubject : basicTools().find(({ name }) => name === call.name),
        call.arguments,
        folder,
      )),
    });
  const choices: Choice<PauseAnswer | undefined>[] = [
    { label: "Yes, and go on with that turn", answer: () => ({ approved: true }) },
    { label: "Later", answer: () => undefined },
    { label: "No, and say why", answer: (reason) => askWhyNot(chat, front.signal, reason) },
  ];
  const answer = await chooseCarefully(
    chat,
    `A turn in ${folder} waits for this. Allow it?`,
    choices,
    front.signal,
  ).catch(() => undefined);
  if (answer) await resumeTurn(runtime, { ...answer, id: pause.id }, options, front);
  else printNotice(chat, "It still waits. /pending asks again, and a new message means no.");
}
