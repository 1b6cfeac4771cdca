/** The entry of the `agent` command. */
import { CommanderError } from "commander";
import { AgentError, messageOf } from "../core/errors.ts";
import { inert } from "../core/text.ts";
import { noUsage } from "../core/usage.ts";
import { exitCodeOf } from "./exit.ts";
import { buildProgram } from "./program.ts";

const PRINTS_EVENTS = ["ask", "approve", "deny"];

/** Runs the command that the arguments name, and resolves once all of its output has been taken. */
export async function main(args: string[]): Promise<void> {
  try {
    await buildProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    fail(error, args);
  }
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength) await new Promise((resolve) => stream.write("", resolve));
  }
}

function fail(cause: unknown, args: string[]): void {
  if (cause instanceof CommanderError && /^commander\.(help|version)/.test(cause.code)) {
    process.exitCode = cause.exitCode && 2;
    return;
  }
  const error =
    cause instanceof CommanderError
      ? { kind: "usage" as const, message: `${cause.message.replace(/^error: /, "")}\nSee agent --help.` }
      : { kind: cause instanceof AgentError ? cause.kind : "failed", message: messageOf(cause) };
  if (PRINTS_EVENTS.includes(args[0] ?? "") && args.includes("--json")) {
    process.stdout.write(
      `${JSON.stringify({ type: "result", status: "failed", text: "", usage: noUsage(), error })}\n`,
    );
  }
  process.stderr.write(`agent: ${inert(error.message)}\n`);
  process.exitCode = exitCodeOf({ status: "failed", error });
}
