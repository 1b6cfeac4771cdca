/** What keys do to the draft: editing, completing and sending. */
import type { Chat } from "../chat.ts";
import { movedIn } from "../dialogs/dialogs.ts";
import type { Completion } from "../state/state.ts";
import { guarded } from "../tasks/guarded.ts";
import { isTurnRunning } from "../tasks/steering.ts";
import { submit } from "../tasks/submit.ts";
import { giveBack } from "../tasks/work.ts";
import type { Input } from "./bindings.ts";
import { completed, offerCompletions } from "./completion.ts";
import { type Draft, draftOf, edited, replaceTo } from "./draft.ts";
import { moveOrRecall, rememberPrompt, searchPrompts } from "./earlier-prompts.ts";
import { foldPaste, unfolded } from "./pastes.ts";

/** Handles an input that no dialog took. */
export function compose(chat: Chat, input: Input): void {
  const { action } = input;
  if (chat.state.completion && chooseCompletion(chat, chat.state.completion, input)) return;
  if (action === "submit") send(chat);
  else if (action === "complete" && (chat.state.work || isTurnRunning(chat))) send(chat, { waits: true });
  else if (action === "takeBack" || (action === "up" && !chat.state.draft.text && hasUnsent(chat))) giveBack(chat);
  else if (action === "up" || action === "down") moveOrRecall(chat, action === "up" ? -1 : 1);
  else if (action === "search") guarded(chat, () => searchPrompts(chat));
  else if (action === "editor") guarded(chat, async () => (await import("./outside-editor.ts")).editOutside(chat));
  else {
    const edit = !input.action && input.isPaste ? { text: foldPaste(chat, input.text) } : input;
    setDraft(chat, edited(chat.state.draft, edit) ?? chat.state.draft);
  }
}

function setDraft(chat: Chat, draft: Draft): void {
  chat.act.setDraft(draft);
  offerCompletions(chat);
}

/** Says whether the open list of completions used the input up. */
function chooseCompletion(chat: Chat, completion: Completion, input: Input): boolean {
  const moved = movedIn(completion, input);
  if (moved) {
    chat.act.setCompletion(moved);
    return true;
  }
  const label = completion.items[completion.selected]?.label;
  const isTypedOut = completion.items.some(
    (item) => item.label === chat.state.draft.text.slice(completion.from, chat.state.draft.cursor),
  );
  const accepts = input.action === "submit" && label !== undefined && !(isTypedOut && completion.selected === 0);
  if (input.action !== "complete" && !accepts) return false;
  setDraft(chat, completed(chat.state.draft, completion));
  // Enter runs a command that is plainly meant. A path, or the first of several commands, it only fills in.
  return !accepts || label.startsWith("@") || (completion.items.length > 1 && completion.selected === 0);
}

const hasUnsent = ({ state }: Chat): boolean => state.steering.length > 0 || state.queue.some(({ typed }) => typed);

function send(chat: Chat, { waits = false } = {}): void {
  const { text, cursor, cut } = chat.state.draft;
  if (text[cursor - 1] === "\\") {
    chat.act.setDraft(replaceTo(chat.state.draft, cursor - 1, "\n"));
    return;
  }
  const typed = text.trim();
  if (!typed) return;
  rememberPrompt(chat, typed);
  chat.act.endRecall(draftOf("", cut));
  offerCompletions(chat);
  submit(chat, typed, (part) => unfolded(chat, part), waits);
}
