/** What keys do to the draft: editing, completion, earlier prompts, pastes and sending. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { asWritten } from "../../core/entries.ts";
import { count } from "../../core/format.ts";
import { oneLine } from "../../core/text.ts";
import { openEditor } from "../../process/editor.ts";
import { entriesSince } from "../../store/log-reader.ts";
import { sessionFiles } from "../../store/paths.ts";
import { readText } from "../../store/read.ts";
import type { Chat } from "../chat.ts";
import { draftWidth } from "../components/layout.ts";
import { movedIn, pick } from "../dialogs/dialogs.ts";
import type { Completion } from "../state/state.ts";
import { guarded } from "../tasks/guarded.ts";
import { isTurnRunning } from "../tasks/steering.ts";
import { submit } from "../tasks/submit.ts";
import { giveBack } from "../tasks/work.ts";
import type { Input } from "./bindings.ts";
import { completed, offerCompletions } from "./completion.ts";
import { type Draft, draftOf, edited, FOLDED_PASTE, replaceTo, typedPart } from "./draft.ts";
import { movedByRow } from "./draft-rows.ts";

const UNFOLDED_LINES = 8;
const UNFOLDED_CHARACTERS = 1000;
const RECALLED_LOG_BYTES = 4 * 1024 * 1024;
const LONGEST_RECALLED = 20_000;

/** Handles an input that no dialog took. */
export function compose(chat: Chat, input: Input): void {
  const { action } = input;
  if (chat.state.completion && chooseCompletion(chat, chat.state.completion, input)) return;
  if (action === "submit") send(chat);
  else if (action === "complete" && (chat.state.work || isTurnRunning(chat))) send(chat, { waits: true });
  else if (action === "takeBack" || (action === "up" && !chat.state.draft.text && hasUnsent(chat))) giveBack(chat);
  else if (action === "up" || action === "down") moveOrRecall(chat, action === "up" ? -1 : 1);
  else if (action === "search") guarded(chat, () => searchPrompts(chat));
  else if (action === "editor") guarded(chat, () => editOutside(chat));
  else
    setDraft(
      chat,
      edited(chat.state.draft, input.action || !input.isPaste ? input : { text: foldPaste(chat, input.text) }) ??
        chat.state.draft,
    );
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

function foldPaste(chat: Chat, text: string): string {
  const lines = text.trimEnd().split("\n").length;
  if (lines <= UNFOLDED_LINES && text.length <= UNFOLDED_CHARACTERS) return text;
  const label = `[paste #${chat.state.pastes.size + 1}: ${lines > 1 ? count(lines, "line") : count(text.length, "character")}]`;
  chat.act.keepPaste(label, text);
  return label;
}

/** Text with its folded pastes put back. */
export const unfolded = (chat: Chat, text: string): string =>
  text.replace(FOLDED_PASTE, (label) => chat.state.pastes.get(label) ?? label);

const hasUnsent = ({ state }: Chat): boolean => state.steering.length > 0 || state.queue.some(({ typed }) => typed);

function send(chat: Chat, { waits = false } = {}): void {
  const { text, cursor, cut } = chat.state.draft;
  if (text[cursor - 1] === "\\") {
    chat.act.setDraft(replaceTo(chat.state.draft, cursor - 1, "\n"));
    return;
  }
  const typed = text.trim();
  if (!typed) return;
  chat.act.setPrompts([...new Set([typed, ...earlierPrompts(chat)])]);
  chat.act.endRecall(draftOf("", cut));
  offerCompletions(chat);
  submit(chat, typed, (part) => unfolded(chat, part), waits);
}

function earlierPrompts(chat: Chat): readonly string[] {
  if (chat.state.prompts) return chat.state.prompts;
  const { entries } = entriesSince(
    sessionFiles(chat.caller.runtime.paths, chat.state.status.session).log,
    0,
    RECALLED_LOG_BYTES,
  );
  const typed = entries.flatMap((entry) => {
    if (entry.kind === "steer") return entry.text;
    return entry.kind === "user" && (!entry.origin || entry.origin === "shell") ? typedPart(asWritten(entry)) : [];
  });
  const prompts = [...new Set(typed.filter((text) => text.length <= LONGEST_RECALLED).reverse())];
  chat.act.setPrompts(prompts);
  return prompts;
}

function moveOrRecall(chat: Chat, step: 1 | -1): void {
  const moved = movedByRow(chat.state.draft, step, draftWidth(chat.screen.width()));
  const index = chat.state.recall?.index ?? -1;
  const prompt = moved ? undefined : earlierPrompts(chat)[index - step];
  if (prompt !== undefined) chat.act.recallPrompt(index - step, prompt);
  else if (moved) chat.act.setDraft(moved);
  else if (step === 1) chat.act.endRecall(chat.state.draft);
}

async function searchPrompts(chat: Chat): Promise<void> {
  const items = earlierPrompts(chat).map((text) => ({ label: oneLine(text, 500), text }));
  const chosen = await pick(chat, { title: "Earlier prompts", items });
  if (chosen) chat.act.setDraft(draftOf(chosen.text, chat.state.draft.text || chat.state.draft.cut));
}

async function editOutside(chat: Chat): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "agent-"));
  const file = join(folder, "message.md");
  try {
    writeFileSync(file, unfolded(chat, chat.state.draft.text));
    await chat.lendTerminal(() => openEditor(file, chat.caller.runtime.env));
    chat.act.setDraft(draftOf(readText(file, 64 * 1024 * 1024)?.trimEnd() ?? ""));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
