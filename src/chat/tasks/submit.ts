/** What a sent line means: a /command, a !command, or a message for the model. */
import { statSync } from "node:fs";
import { attempt } from "../../core/errors.ts";
import { suggest } from "../../core/spelling.ts";
import type { Chat } from "../chat.ts";
import { COMMANDS, commandsOf } from "../commands/list.ts";
import { refreshSkills } from "../commands/skills.ts";
import { printNotice, printPrompt } from "../transcript/print.ts";
import { guarded } from "./guarded.ts";
import { sendMessage } from "./send-message.ts";
import { enqueue, giveBack } from "./work.ts";

/** Acts on what was typed. `unfold` puts long pastes back into a part of it. */
export function submit(chat: Chat, typed: string, unfold: (text: string) => string): void {
  const [, name, argument = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(typed.replace(/^\/exit$/, "/quit")) ?? [];
  if (name) {
    guarded(chat, () => runCommand(chat, name, unfold(argument), typed, unfold(typed)));
  } else if (/^!\s*\S/.test(typed)) {
    runYourself(chat, typed, unfold(typed.slice(1).trim()));
  } else {
    sendMessage(chat, typed, unfold(typed));
  }
}

/** A line that starts with a slash and names no command may still be a message, such as one about /tmp. */
async function runCommand(chat: Chat, name: string, argument: string, typed: string, text: string): Promise<unknown> {
  if (!Object.hasOwn(COMMANDS, name.toLowerCase())) await refreshSkills(chat);
  const commands = commandsOf(chat);
  const command = commands.get(name.toLowerCase());
  if (command) return command.run(chat, argument, typed);
  if (!/^[\w-]+$/.test(name) || attempt(() => statSync(`/${name}`))) return sendMessage(chat, typed, text);
  const names = [...commands.keys()].map((each) => `/${each}`);
  printNotice(chat, `There is no command /${name}. ${suggest(name, names)}`, "bad");
  return giveBack(chat, typed);
}

function runYourself(chat: Chat, typed: string, command: string): void {
  enqueue(chat, {
    typed,
    async run(caller) {
      printPrompt(chat, typed);
      await (await import("../../commands/own-command.ts")).runYourself(caller, command);
    },
  });
}
