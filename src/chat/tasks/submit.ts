/** What a sent line means: a /command, a !command, or a message for the model. */
import { noSuchCommand, parseCommand } from "../../commands/slash.ts";
import type { Chat } from "../chat.ts";
import { COMMANDS, commandsOf } from "../commands/list.ts";
import { refreshSkills } from "../commands/skills.ts";
import { printNotice, printPrompt } from "../transcript/print.ts";
import { guarded } from "./guarded.ts";
import { sendMessage, steerOrSend } from "./send-message.ts";
import { enqueue } from "./work.ts";

/** Acts on what was typed. `unfold` puts long pastes back into a part of it. A message that `waits` steers no turn. */
export function submit(chat: Chat, typed: string, unfold: (text: string) => string, waits = false): void {
  const { name, argument } = parseCommand(typed.replace(/^\/exit$/, "/quit"));
  const send = (): void => (waits ? sendMessage : steerOrSend)(chat, typed, unfold(typed));
  if (name) guarded(chat, () => runCommand(chat, name, unfold(argument), typed, send));
  else if (/^!\s*\S/.test(typed)) runYourself(chat, typed, unfold(typed.slice(1).trim()));
  else send();
}

/** A line that starts with a slash and names no command may still be a message, such as one about /tmp. */
async function runCommand(
  chat: Chat,
  name: string,
  argument: string,
  typed: string,
  send: () => void,
): Promise<unknown> {
  if (!Object.hasOwn(COMMANDS, name.toLowerCase())) await refreshSkills(chat);
  const commands = commandsOf(chat);
  const command = commands.get(name.toLowerCase());
  if (command) return command.run(chat, argument, typed);
  const complaint = noSuchCommand(name, [...commands.keys()], "/help lists the commands.");
  if (!complaint) return send();
  // It stays out of the draft, where the next line would be joined to it and sent to the model.
  return printNotice(chat, `${complaint} Up brings back what you typed.`, "bad");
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
