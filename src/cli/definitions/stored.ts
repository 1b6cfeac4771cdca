import type { Command } from "commander";
import { add, addDefault, printsReport } from "./add.ts";
import { json, memory, onlySession, session } from "./options.ts";

const loadSessions = () => import("../../commands/sessions.ts");
const loadMemory = () => import("../../features/memory/command.ts");

/** The commands for what outlasts a conversation: sessions, usage and memory. */
export function addStoredCommands(program: Command): void {
  const sessions = program.command("sessions").description("list, copy or remove sessions (named conversations)");
  addDefault(sessions, "list", "list the sessions", session, json).action(
    printsReport(async (caller) => (await loadSessions()).listSessions(caller)),
  );
  add(sessions, "fork <new-name>", "copy the current session to a new name", session)
    .option("--at <turn-id>", "end the copy with this turn; agent history shows the ids")
    .action(
      printsReport(async (caller, [name = ""], { at }) => (await loadSessions()).forkSession(caller, name, { at })),
    );
  add(sessions, "remove <session>", "delete a session with its history and its jobs").action(
    printsReport(async (caller, [name = ""]) => (await loadSessions()).removeSession(caller, name)),
  );

  add(program, "usage", "show tokens, cache hits and cost, by day and model", onlySession, json)
    .option("--days <n>", "how many days to show; those without usage do not count (default: 30)")
    .action(
      printsReport(async (caller, _, flags) => (await import("../../commands/usage.ts")).showUsage(caller, flags)),
    );

  const blocks = program.command("memory").description("show or edit what the agent remembers");
  addDefault(blocks, "show", "show each block of memory, and how full it is", memory, json).action(
    printsReport(async (caller) => (await loadMemory()).showMemory(caller)),
  );
  add(blocks, "edit", "open the memory in $EDITOR", memory).action(
    printsReport(async (caller) => (await loadMemory()).editMemory(caller)),
  );
}
