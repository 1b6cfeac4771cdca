import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openEditor } from "../../process/editor.ts";
import { readText } from "../../store/read.ts";
import type { Chat } from "../chat.ts";
import { draftOf } from "./draft.ts";
import { unfolded } from "./pastes.ts";

const LONGEST_MESSAGE_BYTES = 64 * 1024 * 1024;

/** Ctrl+G: lets the person write the draft in their own editor. */
export async function editOutside(chat: Chat): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "agent-"));
  const file = join(folder, "message.md");
  try {
    writeFileSync(file, unfolded(chat, chat.state.draft.text));
    await chat.lendTerminal(() => openEditor(file, chat.caller.runtime.env));
    chat.act.setDraft(draftOf(readText(file, LONGEST_MESSAGE_BYTES)?.trimEnd() ?? ""));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
