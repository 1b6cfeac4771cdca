/** What keys do to the draft: editing, completion, earlier prompts, pastes and sending. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ofKind } from "../core/entries.ts";
import { count } from "../core/format.ts";
import { oneLine } from "../core/text.ts";
import { openEditor } from "../process/editor.ts";
import { entriesSince } from "../store/log-reader.ts";
import { sessionFiles } from "../store/paths.ts";
import { readText } from "../store/read.ts";
import type { Input } from "./bindings.ts";
import { completed, offerCompletions } from "./completion.ts";
import { moveIn, pick } from "./dialogs.ts";
import { type Draft, draftOf, edited, FOLDED_PASTE, replaceTo, typedPart } from "./draft.ts";
import { movedByRow } from "./draft-rows.ts";
import { draftWidth } from "./frame.ts";
import { guarded } from "./guarded.ts";
import type { Chat } from "./state.ts";
import { submit } from "./submit.ts";

const UNFOLDED_LINES = 8;
const UNFOLDED_CHARACTERS = 1000;
const RECALLED_LOG_BYTES = 4 * 1024 * 1024;
const LONGEST_RECALLED = 20_000;

/** Handles an input that no dialog took. */
export function compose(chat: Chat, input: Input): void {
  const { action } = input;
  if (chat.completion && chooseCompletion(chat, chat.completion, input)) return;
  if (action === "submit") send(chat);
  else if (action === "up" || action === "down") moveOrRecall(chat, action === "up" ? -1 : 1);
  else if (action === "search") guarded(chat, () => searchPrompts(chat));
  else if (action === "editor") guarded(chat, () => editOutside(chat));
  else
    setDraft(
      chat,
      edited(chat.draft, input.action || !input.isPaste ? input : { text: foldPaste(chat, input.text) }) ?? chat.draft,
    );
}

function setDraft(chat: Chat, draft: Draft): void {
  chat.draft = draft;
  offerCompletions(chat);
}

/** Says whether the open list of completions used the input up. */
function chooseCompletion(chat: Chat, completion: NonNullable<Chat["completion"]>, input: Input): boolean {
  if (moveIn(completion, input)) return true;
  const label = completion.items[completion.selected]?.label;
  const isTypedOut = completion.items.some(
    (item) => item.label === chat.draft.text.slice(completion.from, chat.draft.cursor),
  );
  const accepts = input.action === "submit" && label !== undefined && !(isTypedOut && completion.selected === 0);
  if (input.action !== "complete" && !accepts) return false;
  setDraft(chat, completed(chat.draft, completion));
  // Enter runs a command that is plainly meant. A path, or the first of several commands, it only fills in.
  return !accepts || label.startsWith("@") || (completion.items.length > 1 && completion.selected === 0);
}

function foldPaste(chat: Chat, text: string): string {
  const lines = text.trimEnd().split("\n").length;
  if (lines <= UNFOLDED_LINES && text.length <= UNFOLDED_CHARACTERS) return text;
  const label = `[paste #${chat.pastes.size + 1}: ${lines > 1 ? count(lines, "line") : count(text.length, "character")}]`;
  chat.pastes.set(label, text);
  return label;
}

/** Text with its folded pastes put back. */
export const unfolded = (chat: Chat, text: string): string =>
  text.replace(FOLDED_PASTE, (label) => chat.pastes.get(label) ?? label);

function send(chat: Chat): void {
  const { text, cursor, cut } = chat.draft;
  if (text[cursor - 1] === "\\") {
    chat.draft = replaceTo(chat.draft, cursor - 1, "\n");
    return;
  }
  const typed = text.trim();
  if (!typed) return;
  chat.prompts = [...new Set([typed, ...earlierPrompts(chat)])];
  // What was being written before an earlier prompt was recalled comes back.
  setDraft(chat, chat.recall?.stashed ?? draftOf("", cut));
  chat.recall = undefined;
  submit(chat, typed, (part) => unfolded(chat, part));
}

function earlierPrompts(chat: Chat): string[] {
  if (chat.prompts) return chat.prompts;
  const { entries } = entriesSince(
    sessionFiles(chat.caller.runtime.paths, chat.status.session).log,
    0,
    RECALLED_LOG_BYTES,
  );
  const typed = ofKind(entries, "user")
    .filter(({ origin }) => !origin || origin === "shell")
    .map(({ text }) => typedPart(text));
  chat.prompts = [...new Set(typed.filter((text) => text.length <= LONGEST_RECALLED).reverse())];
  return chat.prompts;
}

function moveOrRecall(chat: Chat, step: 1 | -1): void {
  const moved = movedByRow(chat.draft, step, draftWidth(chat));
  const { index, stashed } = chat.recall ?? { index: -1, stashed: chat.draft };
  const prompt = moved ? undefined : earlierPrompts(chat)[index - step];
  if (prompt !== undefined)
    [chat.draft, chat.recall] = [draftOf(prompt, chat.draft.cut), { index: index - step, stashed }];
  else if (moved) chat.draft = moved;
  else if (step === 1) [chat.draft, chat.recall] = [stashed, undefined];
}

async function searchPrompts(chat: Chat): Promise<void> {
  const items = earlierPrompts(chat).map((text) => ({ label: oneLine(text, 500), text }));
  const chosen = await pick(chat, { title: "Earlier prompts", items });
  if (chosen) chat.draft = draftOf(chosen.text, chat.draft.text || chat.draft.cut);
}

async function editOutside(chat: Chat): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "agent-"));
  const file = join(folder, "message.md");
  try {
    writeFileSync(file, unfolded(chat, chat.draft.text));
    await chat.lendTerminal(() => openEditor(file, chat.caller.runtime.env));
    chat.draft = draftOf(readText(file, 64 * 1024 * 1024)?.trimEnd() ?? "");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
