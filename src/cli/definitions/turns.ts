import type { Command } from "commander";
import { add, addDefault, printsReport } from "./add.ts";
import { behaviour, events, json, onlySession, session, turn, yes } from "./options.ts";

/** The commands that start, steer or finish a turn. */
export function addTurnCommands(program: Command): void {
  addDefault(program, "chat [prompt...]", "open the chat, with the prompt as its first message", turn).action(
    async (words, flags) => (await import("../chat.ts")).chat(words, flags, program),
  );
  add(program, "ask [prompt...]", "send one message and print the answer; piped input follows the prompt", turn, events)
    .option("--schema <file>", "answer in JSON that fits this JSON Schema")
    .option("-n, --no-stdin", "do not read piped input")
    .option("--dry-run", "print the request and send nothing")
    .action(async (words, flags) => (await import("../ask.ts")).ask(words, flags));
  add(program, "acp", "serve an editor over the Agent Client Protocol, on stdin and stdout", behaviour)
    .option("--setup", "open the chat instead, which sets up a model if there is none")
    .action(async (flags) =>
      flags.setup ? (await import("../chat.ts")).chat([], flags, program) : (await import("../acp.ts")).acp(flags),
    );
  add(program, "steer <text...>", "send a message to the running turn; exits with 1 if none runs", session).action(
    printsReport(async (caller, words) => (await import("../../turn/send-steering.ts")).steer(caller, words.join(" "))),
  );
  add(program, "pending", "list the turns that wait for approval", onlySession, json).action(
    printsReport(async (caller) => (await import("../../commands/pending.ts")).showPending(caller)),
  );
  add(
    program,
    "approve [pending-id]",
    "run the calls that wait for approval, and finish their turn",
    session,
    yes,
    events,
  )
    .option("--arguments <json>", "run the call with these arguments instead")
    .action(async (id, flags) => (await import("../answer.ts")).answerPause(true, id, flags));
  add(program, "deny [pending-id]", "refuse the calls that wait for approval, and finish their turn", session, events)
    .option("--reason <text>", "tell the model why")
    .action(async (id, flags) => (await import("../answer.ts")).answerPause(false, id, flags));
}
