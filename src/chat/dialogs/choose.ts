/** A question with fixed answers. No key that was meant for the draft can answer it. */
import type { Chat } from "../chat.ts";
import type { Input } from "../editor/bindings.ts";
import { draftOf } from "../editor/draft.ts";
import { selectedAnswer, typedAnswer } from "../state/question.ts";
import type { Dialog, MenuItem } from "../state/state.ts";
import { movedIn, showDialog } from "./dialogs.ts";

/** Until the question has stood this long, a key was pressed without seeing it. */
const REACTION_MS = 400;

export interface Choice<T> extends MenuItem {
  /** `reason` is what followed a typed "no". */
  answer(reason?: string): T | Promise<T>;
}

/**
 * A question that may appear while the person is typing. The first choice is yes, and the last is no.
 * Only Enter answers: on a choice picked with the arrows, on the first while there is no draft, or on a typed answer.
 */
export async function chooseCarefully<T>(
  chat: Chat,
  title: string,
  choices: Choice<T>[],
  signal?: AbortSignal,
): Promise<T> {
  const items = choices.map((choice, index) => ({ ...choice, label: `${index + 1}. ${choice.label}` }));

  function dialog(answer: (choose: () => T | Promise<T>) => void): Dialog {
    const shownAt = performance.now();
    const hasSeenIt = (): boolean => performance.now() - Math.max(shownAt, chat.state.terminalTakenAt) > REACTION_MS;
    return {
      title,
      placeholder: "↑ ↓ or a number, then Enter · Esc stops",
      question: { items },
      handle(input, { question: before = { items } }) {
        const { draft, completion } = chat.state;
        const startsAnswer = hasSeenIt() && input.action === undefined && !input.isPaste;
        const question = draft.text ? before : { ...before, wasTypedAsAnswer: startsAnswer };
        chat.act.changeDialog({ question });
        if (!hasSeenIt()) return false;
        const selected = selectedAnswer(question, draft);
        // In a draft of several lines the arrows move the cursor, so Tab serves there.
        const step: Input = input.action === "complete" && !completion ? { action: "down" } : input;
        const moved = (step !== input || !draft.text.includes("\n")) && movedIn({ items, selected }, step);
        if (moved) {
          chat.act.changeDialog({ question: { ...question, picked: { index: moved.selected, draft } } });
          return true;
        }
        if (input.action !== "submit") return false;
        const choice = choices[selected];
        if (!choice) {
          chat.act.changeDialog({ question: { ...question, hasSentMessage: true } });
          return false;
        }
        const typed = typedAnswer(question, draft);
        if (typed) chat.act.setDraft(draftOf(""));
        answer(() => choice.answer(typed?.reason));
        return true;
      },
    };
  }
  return (await showDialog(chat, dialog, signal))();
}
