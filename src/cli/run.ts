/** What every command does around its own work: a runtime, signals, printing and the exit code. */
import { createRuntime } from "../commands/create-runtime.ts";
import { turnOptions } from "../commands/turn-options.ts";
import { AgentError, attempt } from "../core/errors.ts";
import type { TurnResult } from "../core/events.ts";
import { inert } from "../core/text.ts";
import { newPrinter } from "../print/printer.ts";
import { terminalApproval } from "../print/tty-approval.ts";
import { takeIn } from "../store/read.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { exitCodeOf, stopOnSignals } from "./exit.ts";
import type { Flags } from "./flags.ts";

/** Runs a command with a runtime of its own, which is closed afterwards. */
export async function withCaller(flags: Flags, command: (caller: Caller) => Promise<void>): Promise<void> {
  const folder = attempt(() => process.cwd());
  if (!folder) throw new AgentError("usage", "The working folder no longer exists. Change to another one.");
  const runtime = createRuntime({ env: process.env, folder, configFile: flags.config });
  const front = { signal: stopOnSignals(), approve: terminalApproval(), onEvent: newPrinter(flags) };
  try {
    for (const path of [flags.config, flags.schema]) await takeIn(path, front.signal);
    await command({ runtime, options: turnOptions(flags), front });
  } catch (error) {
    if (!front.signal.aborted) throw error;
    process.exitCode = exitCodeOf({ status: "interrupted" }, front.signal);
  } finally {
    await runtime.close();
  }
}

/** Runs a command that is a turn. Its events are its output, and its status is the exit code. */
export const runAsTurn = (flags: Flags, turn: (caller: Caller) => Promise<TurnResult>): Promise<void> =>
  withCaller(flags, async (caller) => {
    process.exitCode = exitCodeOf(await turn(caller), caller.front.signal);
  });

/** Runs a command that reports something. Only the report goes to stdout. */
export const runAsReport = (flags: Flags, report: (caller: Caller) => Report | Promise<Report>): Promise<void> =>
  withCaller(flags, async (caller) => {
    const print = newPrinter({});
    const onEvent: typeof print = (event) => event.type === "notice" && print(event);
    const { data, text, isFault, isExact } = await report({ ...caller, front: { ...caller.front, onEvent } });
    const shown = isExact && !process.stdout.isTTY ? text : inert(text);
    if (flags.json || text) process.stdout.write(`${flags.json ? JSON.stringify(data) : shown}\n`);
    if (isFault) process.exitCode = 1;
  });
