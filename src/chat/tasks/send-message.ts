import { statSync } from "node:fs";
import { attempt } from "../../core/errors.ts";
import type { AgentEvent } from "../../core/events.ts";
import { toolPath } from "../../store/paths.ts";
import type { Question } from "../../turn/message.ts";
import type { TurnOptions } from "../../turn/types.ts";
import type { Chat } from "../chat.ts";
import type { Task } from "../state/state.ts";
import { refreshStatus } from "../status.ts";
import { printNotice, printPrompt } from "../transcript/print.ts";
import { canSteer } from "./steering.ts";
import { enqueue, giveBack, steer } from "./work.ts";

/** The files that @words name. A word that names none is only text. */
function mentionedFiles(typed: string, folder: string): string[] {
  const isFile = (name: string): boolean => attempt(() => statSync(toolPath(name, folder)).isFile()) ?? false;
  const names = [...typed.matchAll(/(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g)].map(
    ([, quoted, bare = ""]) => quoted ?? bare,
  );
  return [...new Set(names.flatMap((name) => [name, name.replace(/[.,;:!?)]+$/, "")].find(isFile) ?? []))];
}

/** Queues a turn. */
export function sendMessage(chat: Chat, typed: string, message: string | Question, overrides: TurnOptions = {}): void {
  enqueue(chat, turnFor(chat, typed, typeof message === "string" ? { text: message } : message, overrides));
}

/** Steers the turn that is running, or else queues one. Only a turn of its own can attach files. */
export function steerOrSend(chat: Chat, typed: string, text: string): void {
  const task = turnFor(chat, typed, { text });
  if (canSteer(chat) && !mentionedFiles(typed, chat.caller.runtime.folder).length) steer(chat, { text, task });
  else enqueue(chat, task);
}

/** If the turn never starts, as with a broken config, the message goes back into the draft. */
function turnFor(chat: Chat, typed: string, question: Question, overrides: TurnOptions = {}): Task {
  return {
    typed,
    isTurn: true,
    async run({ runtime, options, front }) {
      const { runTurn } = await import("../../turn/turn.ts");
      // Only what was typed attaches files. A pasted text may hold any @word.
      const files = [...chat.state.files, ...mentionedFiles(typed, runtime.folder)];
      let hasStarted = false;
      const onEvent = (event: AgentEvent): void => {
        if (event.type === "turn_start" && !event.agent) {
          hasStarted = true;
          printPrompt(chat, typed);
          if (files.length) printNotice(chat, `Attached ${files.join(", ")}`);
        }
        front.onEvent?.(event);
      };
      await refreshStatus(chat).catch(() => {}); // the turn reports the same fault
      const { error } = await runTurn(
        runtime,
        { ...question, files },
        { ...options, ...overrides },
        { ...front, onEvent },
      );
      // A file that cannot be attached would otherwise fail every later message too.
      if (!hasStarted && chat.state.files.length)
        printNotice(chat, `${chat.state.files.join(", ")} is no longer attached. Attach a file with @.`, "warning");
      chat.act.detachFiles();
      // The queued messages assumed that this turn would work, so they go back into the draft.
      if (error) giveBack(chat, hasStarted ? "" : typed);
    },
  };
}
