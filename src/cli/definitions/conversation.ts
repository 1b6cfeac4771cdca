import type { Command } from "commander";
import { add, printsReport } from "./add.ts";
import { json, model, session } from "./options.ts";

/** The commands that show or change one conversation. */
export function addConversationCommands(program: Command): void {
  add(program, "new", "make a fresh start; earlier turns stay in the history", session).action(
    printsReport(async (caller) => (await import("../../commands/fresh.ts")).startFresh(caller)),
  );
  add(program, "undo", "take back the last turn and its file edits", session, json)
    .option("-y, --yes", "undo it even if it was made in another project or folder")
    .action(printsReport(async (caller) => (await import("../../features/checkpoints/undo.ts")).undo(caller)));
  add(program, "redo", "take back the last undo", session, json)
    .option("-y, --yes", "redo it even if it was made in another project or folder")
    .action(printsReport(async (caller) => (await import("../../features/checkpoints/redo.ts")).redo(caller)));
  add(program, "diff", "print what the agent has changed in this conversation, as a patch", session, json).action(
    printsReport(async (caller) => (await import("../../features/checkpoints/diff.ts")).showDiff(caller)),
  );
  add(program, "compact", "summarise the older turns now, to make requests smaller", session, model).action(
    printsReport(async (caller) => (await import("../../commands/compact.ts")).compactNow(caller)),
  );
  add(program, "history", "show the last turns, or search all turns", session, json)
    .option("-n, --turns <n>", "how many turns to show (default: 10)")
    .option("--search <text>", "only turns in which one message, call or result has all these words, in any case")
    .option("--all", "look in every session, and show the newest first")
    .action(
      printsReport(async (caller, _, flags) =>
        (await import("../../features/history-search/command.ts")).showHistory(caller, flags),
      ),
    );
  add(program, "export", "print the current conversation as Markdown", session).action(async (flags) =>
    (await import("../export.ts")).printExport(flags),
  );
}
