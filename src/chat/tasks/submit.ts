/** What a sent line means: a /command, a !command, or a message for the model. */
import { statSync } from "node:fs";
import { attempt } from "../../core/errors.ts";
import { suggest } from "../../core/spelling.ts";
import type { Chat } from "../chat.ts";
import { COMMANDS } from "../commands/list.ts";
import { printNotice, printPrompt } from "../transcript/print.ts";
import { guarded } from "./guarded.ts";
import { sendMessage } from "./send-message.ts";
import { enqueue, giveBack } from "./work.ts";

/** Acts on what was typed. `unfold` puts long pastes back into a part of it. */
export function submit(chat: Chat, typed: string, unfold: (text: string) => string): void {
  const [, name, argument = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(typed.replace(/^\/exit$/, "/quit")) ?? [];
  const command = name && Object.hasOwn(COMMANDS, name.toLowerCase()) ? COMMANDS[name.toLowerCase()] : undefined;
  if (command) {
    guarded(chat, () => command.run(chat, unfold(argument), typed));
  } else if (name && !attempt(() => statSync(`/${name}`))) {
    printNotice(
      chat,
      `There is no command /${name}. ${suggest(
        name,
        Object.keys(COMMANDS).map((each) => `/${each}`),
      )}`,
      "bad",
    );
    giveBack(chat, typed);
  } else if (/^!\s*\S/.test(typed)) {
    runYourself(chat, typed, unfold(typed.slice(1).trim()));
  } else {
    sendMessage(chat, typed, unfold(typed));
  }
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
