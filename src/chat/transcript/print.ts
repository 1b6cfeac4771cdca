/** How each thing looks in the scrollback. All text from outside is made inert here or in the Markdown renderer. */

import { describeArguments } from "../../core/describe.ts";
import type { Phase, ToolStatus } from "../../core/entries.ts";
import { count } from "../../core/format.ts";
import { inert, oneLine } from "../../core/text.ts";
import type { Chat } from "../chat.ts";
import { diffRows } from "../diff/view.ts";
import { renderMarkdown } from "../markdown/stream.ts";
import type { CallLine } from "../state/state.ts";
import { fit, wrapText } from "../terminal/cells.ts";
import { newTheme } from "../terminal/theme.ts";
import { callRow } from "./call-rows.ts";
import { describeFound, foundBy, isLook, noticeableTime } from "./call-summary.ts";
import { cutRow, endRows, lineCount, ownRows } from "./output-rows.ts";
import { lookRow, runRows } from "./run-row.ts";

const SHOWN_PROMPT_LINES = 12;
const SHOWN_DIFF = { rows: 40, remedy: "Ctrl+O shows all" };

/** Prints rows after a blank line, unless they go on a run of the same kind. */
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

/** The first lines of a text, and a note of how many more it has. */
function folded(lines: string[], shown: number, chat: Chat): string[] {
  return lines.length <= shown + 1 ? lines : [...lines.slice(0, shown), cutRow(chat, lines.length - shown)];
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
  const lines = folded(
    inert(text)
      .split("\n")
      .map((line) => line.slice(0, 1500)),
    SHOWN_PROMPT_LINES,
    chat,
  );
  if (lines.length < text.split("\n").length) chat.act.keepOutput({ label: `› ${inert(oneLine(text, 200))}`, text });
  const rows = wrapText(lines.join("\n"), screen.width(), `${theme.accent("›")} `).map(theme.bold);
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

export interface Finished {
  status: ToolStatus;
  output: string;
  ms?: number;
  diff?: string;
  file?: string;
}

const QUIET_TOOLS = ["load_skill", "write_file", "edit_file", "memory"];

/** A finished call, with its diff or the end of its output. A read or a search that worked joins the run instead. */
export function printCall(chat: Chat, call: CallLine, { status, output, ms, diff, file }: Finished): void {
  const { theme, screen } = chat;
  const isOk = status === "ok";
  const lines = lineCount({ text: diff ?? output, file });
  const found = isOk ? foundBy(call, output) : undefined;
  chat.act.keepOutput({
    label: inert(oneLine(`${call.agent ?? ""} ${call.name} ${describeArguments(call.arguments)}`, 200)),
    hint: found ? describeFound(found) : count(lines, "line"),
    text: diff ?? output,
    isDiff: Boolean(diff),
    file,
  });
  if (isOk && isLook(call)) {
    const look = { call, found, ms };
    // The calls of several sub-agents may alternate, so each keeps its own row.
    if (call.agent) printBlock(chat, [lookRow(chat, look)], "activity");
    else chat.act.joinRun(look);
    return;
  }
  const ending = [isOk ? "" : status.replace("_", " "), noticeableTime(ms)].filter(Boolean).join(" · ");
  const row = callRow(chat, call, isOk ? theme.good("✓") : theme.bad("✗"), ending);
  const changes = diff && diffRows(diff, screen.width(), theme, SHOWN_DIFF);
  const showsOutput =
    status === "error" || status === "denied" || (isOk && !call.agent && !QUIET_TOOLS.includes(call.name));
  const shown = call.isByPerson ? ownRows(chat, output, lines) : showsOutput ? endRows(chat, output, lines) : [];
  // A diff that was shown for approval stands just above.
  const isRepeat = diff && chat.state.lastBlock === "approval";
  printBlock(chat, [row, ...(isRepeat ? [] : changes || shown)], "activity");
}
