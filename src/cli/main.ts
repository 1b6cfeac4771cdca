/** The entry of the `agent` command. */
import { AgentError, codeOf, messageOf, reportError } from "../core/errors.ts";
import { inert } from "../core/text.ts";
import { noUsage } from "../core/usage.ts";
import { exitCodeOf } from "./exit.ts";
import { buildProgram, runProgram } from "./program.ts";

/** With --json, these commands print events, and the last one is always a result. */
const RUNS_A_TURN = /^(ask|approve|deny|agents send)\b/;

/** Runs the command that the arguments name, and resolves once all of its output has been taken. */
export async function main(args: string[]): Promise<void> {
  const runsATurn = RUNS_A_TURN.test(args.slice(0, 2).join(" "));
  const owesResult = runsATurn && args.includes("--json");
  // A rejection that nobody handles arrives here too.
  process.on("uncaughtException", (error) => {
    fail(error, owesResult);
    process.exit();
  });
  let outputFault: unknown;
  const program = buildProgram(args[0]).hook("preAction", () => {
    // A failed write must not stop a turn half way, so it is reported at the end. A reader may leave, as `head` does.
    process.stdout.on("error", (error) => {
      if (codeOf(error) !== "EPIPE" && codeOf(error) !== "EIO") outputFault ??= error;
    });
    process.stderr.on("error", () => {});
  });
  await runProgram(program, args).catch((error) => fail(error, owesResult));
  await flushed(process.stdout);
  if (outputFault) {
    const remedy = runsATurn ? " To see the answer, use: agent history" : "";
    fail(new AgentError("failed", `The output could not be written: ${messageOf(outputFault)}.${remedy}`), false);
  }
  await flushed(process.stderr);
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> =>
  new Promise((resolve) =>
    stream.writableLength ? stream.write("", () => setImmediate(resolve)) : setImmediate(resolve),
  );

function fail(cause: unknown, owesResult: boolean): void {
  const error = {
    kind: cause instanceof AgentError ? cause.kind : "failed",
    message: reportError(cause),
  };
  if (owesResult) {
    const result = { type: "result", status: "failed", text: "", usage: noUsage(), error };
    process.stdout.write(`${JSON.stringify(result)}\n`);
  }
  process.stderr.write(`agent: ${inert(error.message)}\n`);
  process.exitCode = exitCodeOf({ status: "failed", error });
}
