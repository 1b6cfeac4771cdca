/** A long paste stands in the draft as a short label, until the message is sent. */
import { count } from "../../core/format.ts";
import type { Chat } from "../chat.ts";
import { FOLDED_PASTE } from "./draft.ts";

const UNFOLDED_LINES = 8;
const UNFOLDED_CHARACTERS = 1000;

/** What goes into the draft for a pasted text. */
export function foldPaste(chat: Chat, text: string): string {
  const lines = text.trimEnd().split("\n").length;
  if (lines <= UNFOLDED_LINES && text.length <= UNFOLDED_CHARACTERS) return text;
  const label = `[paste #${chat.state.pastes.size + 1}: ${lines > 1 ? count(lines, "line") : count(text.length, "character")}]`;
  chat.act.keepPaste(label, text);
  return label;
}

/** Text with its folded pastes put back. */
export const unfolded = (chat: Chat, text: string): string =>
  text.replace(FOLDED_PASTE, (label) => chat.state.pastes.get(label) ?? label);
