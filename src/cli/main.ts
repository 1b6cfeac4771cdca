/** The entry of the `agent` command. */
import { CommanderError } from "commander";
import { AgentError, codeOf, messageOf, reportError } from "../core/errors.ts";
import { redactRemembered } from "../core/secrets.ts";
import { inert } from "../core/text.ts";
import { noUsage } from "../core/usage.ts";
import { exitCodeOf } from "./exit.ts";
import { buildProgram } from "./program.ts";

const PRINTS_EVENTS = /^(ask|approve|deny|agents send)\b/;

/** Runs the command that the arguments name, and resolves once all of its output has been taken. */
export async function main(args: string[]): Promise<void> {
  // A rejection that nobody handles arrives here too.
  process.on("uncaughtException", (error) => {
    fail(error, args);
    process.exit();
  });
  let outputFault: unknown;
  const program = buildProgram().hook("preAction", () => {
    // A reader that has gone, as after `| head`, is no fault. Nor may a full disk stop a turn half way.
    process.stdout.on("error", (error) => {
      if (codeOf(error) !== "EPIPE" && codeOf(error) !== "EIO") outputFault ??= error;
    });
    process.stderr.on("error", () => {});
  });
  await program.parseAsync(args, { from: "user" }).catch((error) => fail(error, args));
  await flushed(process.stdout);
  if (outputFault)
    fail(
      new AgentError("failed", `The output could not be written: ${messageOf(outputFault)}. The log has the answer.`),
      [],
    );
  await flushed(process.stderr);
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> =>
  new Promise((resolve) =>
    stream.writableLength ? stream.write("", () => setImmediate(resolve)) : setImmediate(resolve),
  );

function fail(cause: unknown, args: string[]): void {
  if (cause instanceof CommanderError && /^commander\.(help|version)/.test(cause.code)) {
    process.exitCode = cause.exitCode && 2;
    return;
  }
  const error =
    cause instanceof CommanderError
      ? {
          kind: "usage" as const,
          message: `${cause.message.replace(/^error: /, "")}\nSee: agent ${/^[a-z]+$/.test(args[0] ?? "") ? `${args[0]} ` : ""}--help`,
        }
      : { kind: cause instanceof AgentError ? cause.kind : "failed", message: redactRemembered(reportError(cause)) };
  if (PRINTS_EVENTS.test(args.slice(0, 2).join(" ")) && args.includes("--json")) {
    process.stdout.write(
      `${JSON.stringify({ type: "result", status: "failed", text: "", usage: noUsage(), error })}\n`,
    );
  }
  process.stderr.write(`agent: ${inert(error.message)}\n`);
  process.exitCode = exitCodeOf({ status: "failed", error });
}
