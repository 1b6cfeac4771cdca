import type { Command } from "commander";
import { add, addDefault, printsReport } from "./add.ts";
import { behaviour, json, onlySession, session } from "./options.ts";

const loadJobs = () => import("../../features/schedule/jobs-command.ts");

/** The commands for turns that run while nobody is there. */
export function addBackgroundCommands(program: Command): void {
  add(program, "watch", "run jobs and heartbeats when they are due, until stopped", onlySession)
    .option("--once", "run what is due now, then exit")
    .action(async (flags) => (await import("../watch.ts")).watch(flags));

  const jobs = program.command("jobs").description("list, add or cancel jobs (prompts that run later)");
  addDefault(jobs, "list", "list the jobs that have not finished", onlySession, json).action(
    printsReport(async (caller, _, flags) => (await loadJobs()).showJobs(caller, flags.session)),
  );
  add(
    jobs,
    "add <prompt...>",
    "add a job for agent watch to run; without a time it is due now",
    session,
    behaviour,
    json,
  )
    .option("--in <delay>", "run it after this delay, such as 20m, 2h or 1d")
    .option("--at <time>", 'run it at this time, such as 17:30 or "2030-05-01 09:00"; local unless it has an offset')
    .action(printsReport(async (caller, words, flags) => (await loadJobs()).addJob(caller, words.join(" "), flags)));
  add(jobs, "cancel <job-id>", "cancel a job").action(
    printsReport(async (caller, [id = ""]) => (await loadJobs()).cancelJob(caller, id)),
  );

  add(program, "inbox", "show the answers of jobs and heartbeats", json)
    .option("--unread", "only those that you have not seen")
    .action(
      printsReport(async (caller, _, flags) =>
        (await import("../../features/schedule/inbox-command.ts")).showInbox(caller, flags),
      ),
    );
}
