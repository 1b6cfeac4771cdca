import { turnsSinceFreshStart } from "../../store/log-turns.ts";
import { sessionFiles } from "../../store/paths.ts";
import type { Chat } from "../chat.ts";
import { COMMANDS, commandsOf } from "../commands/list.ts";
import { refreshSkills } from "../commands/skills.ts";
import { wrapText } from "../terminal/cells.ts";
import { printBlock } from "./print.ts";

const NAMED_SKILLS = 4;

/** Says what to try, if the conversation has no turn yet. */
export async function hintIfEmpty(chat: Chat): Promise<void> {
  const { runtime, options } = chat.caller;
  const { log } = sessionFiles(runtime.paths, chat.state.status.session);
  if (options.history !== false && !turnsSinceFreshStart(log, { maxBytes: 512 * 1024 }).next().done) return;
  await refreshSkills(chat);
  const skills = [...commandsOf(chat).keys()].slice(Object.keys(COMMANDS).length).map((name) => `/${name}`);
  const hints = [
    'Try "explain this folder", @ to attach a file, ! to run a command, or /help.',
    skills.length &&
      `Your skills: ${skills.slice(0, NAMED_SKILLS).join(", ")}${skills.length > NAMED_SKILLS ? ", …" : ""}`,
  ];
  if (!chat.state.work)
    printBlock(chat, wrapText(hints.filter(Boolean).join("\n"), chat.screen.width()).map(chat.theme.dim));
}
