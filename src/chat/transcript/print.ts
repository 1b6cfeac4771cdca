/** How messages and notices look in the scrollback. Their text is made inert here or in the Markdown renderer. */
import type { Phase } from "../../core/entries.ts";
import { clip, inert, oneLine } from "../../core/text.ts";
import type { Chat } from "../chat.ts";
import { renderMarkdown } from "../markdown/stream.ts";
import { fit, wrapText } from "../terminal/cells.ts";
import { newTheme } from "../terminal/theme.ts";
import { cutRow } from "./output-rows.ts";
import { runRows } from "./run-row.ts";

const SHOWN_PROMPT_LINES = 12;
const LONGEST_PROMPT_LINE = 1500;

/** Prints rows after a blank line, unless the last block was of the same `kind`. */
export function printBlock(chat: Chat, rows: string[], kind?: string): void {
  if (!rows.length) return;
  printRun(chat);
  chat.screen.print(kind && kind === chat.state.lastBlock ? rows : ["", ...rows]);
  chat.act.markBlock(kind);
}

/** Ends the run of reads and searches, if there is one, and prints its row. */
export function printRun(chat: Chat): void {
  const rows = runRows(chat, chat.state.run);
  if (!rows.length) return;
  chat.act.endRun();
  printBlock(chat, rows, "activity");
}

/** A path with ~ for the home folder. */
export const shortPath = (path: string, home: string): string =>
  path === home || path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;

/** Marks what follows as coming from elsewhere. */
export const sourceRow = ({ theme, screen }: Chat, source: string): string =>
  theme.dim(fit(`── ${inert(source)} ──`, screen.width()));

/** A message to the model. `source` says who sent it, if not the person at this chat. */
export function printPrompt(chat: Chat, text: string, source?: string): void {
  const { theme, screen } = chat;
  const lines = text.split("\n");
  const first = lines.length > SHOWN_PROMPT_LINES + 1 ? lines.slice(0, SHOWN_PROMPT_LINES) : lines;
  const shown = inert(first.map((line) => clip(line.replace(/\r$/, ""), LONGEST_PROMPT_LINE)).join("\n"));
  const hidden = lines.length - first.length;
  if (hidden || first.some(({ length }) => length > LONGEST_PROMPT_LINE))
    chat.act.keepOutput({ label: `› ${inert(oneLine(text, 200))}`, text });
  const folded = hidden ? `${shown}\n${cutRow(chat, hidden)}` : shown;
  const rows = wrapText(folded, screen.width(), `${theme.accent("›")} `).map(theme.bold);
  printBlock(chat, source ? [sourceRow(chat, source), ...rows] : rows);
}

/** Commentary is dim and indented, and the answer is not. */
export function messageRows({ theme, screen }: Chat, text: string, phase: Phase): string[] {
  if (phase === "final_answer") return renderMarkdown(text, screen.width(), theme);
  const rows = renderMarkdown(text, screen.width() - 2, newTheme("dark", { NO_COLOR: "1" }));
  return rows.map((row) => theme.dim(`│ ${theme.italic(row)}`));
}

/** A short remark from the program itself. */
export function printNotice(chat: Chat, text: string, tone: "dim" | "warning" | "bad" = "dim"): void {
  const lead = { dim: "· ", warning: "! ", bad: "✗ " }[tone];
  printBlock(chat, wrapText(inert(text), chat.screen.width(), lead).map(chat.theme[tone]), "activity");
}

/** Text that must be shown exactly, such as a command's report. */
export const printText = (chat: Chat, text: string, kind?: string): void =>
  printBlock(chat, inert(text).split("\n"), kind);
