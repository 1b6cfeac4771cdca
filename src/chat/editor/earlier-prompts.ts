/** Brings back what the person sent earlier in this session. */
import { asWritten } from "../../core/as-written.ts";
import { oneLine } from "../../core/text.ts";
import { entriesBackward } from "../../store/log-reader.ts";
import { sessionFiles } from "../../store/paths.ts";
import type { Chat } from "../chat.ts";
import { draftWidth } from "../components/layout.ts";
import { pick } from "../dialogs/dialogs.ts";
import { draftOf } from "./draft.ts";
import { movedByRow } from "./draft-rows.ts";

const PROMPT_LINE = /"kind" ?: ?"(?:user|steer)"/g;
const RECALLED_LOG_BYTES = 4 * 1024 * 1024;
const LONGEST_RECALLED = 20_000;

function earlierPrompts(chat: Chat): readonly string[] {
  if (chat.state.prompts) return chat.state.prompts;
  const { log } = sessionFiles(chat.caller.runtime.paths, chat.state.status.session);
  const typed = [...entriesBackward(log, PROMPT_LINE, { maxBytes: RECALLED_LOG_BYTES })].flatMap(({ entry }) => {
    if (entry.kind === "steer") return entry.text;
    return entry.kind === "user" && (!entry.origin || entry.origin === "shell") ? asWritten(entry) : [];
  });
  const prompts = [...new Set(typed.filter((text) => text.length <= LONGEST_RECALLED))];
  chat.act.setPrompts(prompts);
  return prompts;
}

/** Puts a prompt that was just sent at the top of the earlier ones. */
export const rememberPrompt = (chat: Chat, typed: string): void =>
  chat.act.setPrompts([...new Set([typed, ...earlierPrompts(chat)])]);

/** Up and Down: they move in the draft, and from its edge to another prompt. */
export function moveOrRecall(chat: Chat, step: 1 | -1): void {
  const moved = movedByRow(chat.state.draft, step, draftWidth(chat.screen.width()));
  const index = chat.state.recall?.index ?? -1;
  const prompt = moved ? undefined : earlierPrompts(chat)[index - step];
  if (prompt !== undefined) chat.act.recallPrompt(index - step, prompt);
  else if (moved) chat.act.setDraft(moved);
  else if (step === 1) chat.act.endRecall(chat.state.draft);
}

/** Ctrl+R. */
export async function searchPrompts(chat: Chat): Promise<void> {
  const items = earlierPrompts(chat).map((text) => ({ label: oneLine(text, 500), text }));
  const chosen = await pick(chat, { title: "Earlier prompts", items });
  if (chosen) chat.act.setDraft(draftOf(chosen.text, chat.state.draft.text || chat.state.draft.cut));
}
