/** /help: the commands and the keys. */
import { columns } from "../../core/format.ts";
import type { Chat } from "../chat.ts";
import { wrapText } from "../terminal/cells.ts";
import { printBlock } from "../transcript/print.ts";

const KEY_HELP = [
  ["@path", "attach a file"],
  ["!command", "run it yourself and show the model"],
  ["Shift+Enter, Ctrl+J", "new line"],
  ["Enter, Tab", "during a turn: steer it; queue for after it"],
  ["Alt+Up", "take back what is not delivered yet"],
  ["Shift+Tab", "next mode: ask, auto, read"],
  ["Up, Ctrl+R", "earlier prompts"],
  ["Ctrl+G", "write in $EDITOR"],
  ["Ctrl+O", "open any output whole"],
  ["Esc", "stop the turn"],
  ["Esc Esc", "go back to an earlier message"],
  ["Ctrl+C, Ctrl+D", "clear, then quit; quit"],
];

/** A table, or a list in a window that is too narrow for one. */
export function printHelp(chat: Chat, commands: ReadonlyMap<string, { takes?: string; about: string }>): void {
  const entries = [
    ...[...commands].map(([name, { takes, about }]) => [`/${name} ${takes ?? ""}`.trim(), about]),
    ["", ""],
    ...KEY_HELP,
  ];
  const width = chat.screen.width();
  const table = columns(entries).split("\n");
  const fits = table.every((row) => row.length <= width);
  printBlock(chat, fits ? table : entries.flatMap(([name, about]) => wrapText(name ? `${name}: ${about}` : "", width)));
}
