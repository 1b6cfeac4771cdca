import { fstatSync } from "node:fs";
import { AgentError, attempt, messageOf } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import { noUsage } from "../core/usage.ts";
import { MAX_TEXT_BYTES, readText } from "../store/read.ts";
import type { Caller } from "../turn/caller.ts";
import type { Question } from "../turn/message.ts";
import { runTurn } from "../turn/turn.ts";
import type { TurnOptions } from "../turn/types.ts";
import type { Flags } from "./flags.ts";
import { runAsTurn, withCaller } from "./run.ts";

const STDIN_HINT_MS = 3000;

/** `agent ask`. */
export async function ask(words: string[], flags: Flags): Promise<void> {
  const question: Question = {
    text: words.join(" "),
    files: flags.file,
    input: flags.stdin && hasPipedInput() ? pipedInput() : undefined,
  };
  const withOwnOptions = ({ options, front }: Caller): TurnOptions => ({
    ...options,
    isPiped: !process.stdout.isTTY,
    schema: flags.schema === undefined ? undefined : readSchema(flags.schema, front),
  });
  if (flags.dryRun)
    return withCaller(flags, (caller) => printRequest({ ...caller, options: withOwnOptions(caller) }, question, flags));
  return runAsTurn({ ...flags, isWhole: flags.schema !== undefined }, (caller) =>
    runTurn(caller.runtime, question, withOwnOptions(caller), caller.front),
  );
}

function readSchema(path: string, front: Caller["front"]): JsonObject {
  const text = readText(path, MAX_TEXT_BYTES, (note) =>
    front.onEvent?.({ type: "notice", topic: "warning", text: note }),
  );
  if (text === undefined)
    throw new AgentError("usage", `${path} does not exist. --schema takes the path of a JSON Schema file.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new AgentError("usage", `${path} is not JSON: ${messageOf(error)}`);
  }
}

/** A terminal and /dev/null are both character devices, and neither is input. */
const hasPipedInput = (): boolean => attempt(() => fstatSync(0).isCharacterDevice()) === false;

async function* pipedInput(): AsyncGenerator<Uint8Array> {
  const hint = setTimeout(() => {
    process.stderr.write("agent: Waiting for input on stdin. If there is none, use --no-stdin.\n");
  }, STDIN_HINT_MS);
  try {
    for await (const chunk of process.stdin) {
      clearTimeout(hint);
      yield chunk;
    }
  } finally {
    clearTimeout(hint);
  }
}

/** `--dry-run`. */
async function printRequest({ runtime, options, front }: Caller, question: Question, flags: Flags): Promise<void> {
  const { previewRequest } = await import("../turn/preview.ts");
  const { url, body } = await previewRequest(runtime, question, options, front);
  if (flags.json) {
    process.stdout.write(`${JSON.stringify({ type: "request", url, body: JSON.parse(body) })}\n`);
    return front.onEvent?.({ type: "result", status: "completed", text: "", usage: noUsage() });
  }
  if (!flags.quiet) process.stderr.write(`POST ${url}\n`);
  process.stdout.write(`${process.stdout.isTTY ? JSON.stringify(JSON.parse(body), null, 2) : body}\n`);
}
