/** Gets a provider's key from its `api_key_command`, and keeps it for as long as this process lives. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Endpoint, KeyCommand } from "../config/endpoint.ts";
import { addSecret } from "../config/secrets.ts";
import { after } from "../core/abort.ts";
import { AgentError, attempt, messageOf } from "../core/errors.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { redact } from "../core/secrets.ts";
import { clip, inert } from "../core/text.ts";

/** Long enough for a person to unlock a password manager. */
const TIMEOUT_MS = 60_000;
/** A daemon that the command started may hold its pipes open for ever. */
const LAST_OUTPUT_MS = 200;
const MOST_CHARACTERS = 64 * 1024;
const SHOWN_CHARACTERS = 1000;

/** The latest key of each command. Callers wait in line, so that requests at the same time share one run. */
const keys = new Map<string, Promise<string | undefined>>();

/** Makes a request with the command's key. If that is refused and the command has another by now, it tries that. */
export async function withCommandKey<T>(
  endpoint: Endpoint,
  signal: AbortSignal | undefined,
  request: (key: string | undefined) => Promise<T>,
): Promise<T> {
  const key = await commandKey(endpoint, signal);
  try {
    return await request(key);
  } catch (error) {
    if (diagnosisOf(error)?.errorClass !== "auth") throw error;
    const renewed = await commandKey(endpoint, signal, key);
    if (renewed === key) throw error;
    return request(renewed);
  }
}

/** The key of an endpoint that has a command. It runs only if there is no key yet, or the one at hand is `refused`. */
export async function commandKey(
  endpoint: Endpoint,
  signal?: AbortSignal,
  refused?: string,
): Promise<string | undefined> {
  const { keyCommand } = endpoint;
  if (!keyCommand) return undefined;
  const id = JSON.stringify([endpoint.provider, keyCommand]);
  const next = Promise.resolve(keys.get(id)).then((key) =>
    key && key !== refused ? key : fetchKey(endpoint, keyCommand, signal),
  );
  keys.set(
    id,
    next.catch(() => undefined),
  );
  return next;
}

async function fetchKey(
  { keySource, secrets }: Endpoint,
  keyCommand: KeyCommand,
  signal?: AbortSignal,
): Promise<string> {
  signal?.throwIfAborted();
  const { stdout, stderr, fault } = await run(keyCommand, signal);
  signal?.throwIfAborted();
  // Password managers put notes on the lines after the first.
  const key = stdout.trim().split("\n")[0]?.trim() ?? "";
  const problem = fault || (key ? /[^\x20-\x7e]/.test(key) && "printed a character that no key has" : "printed no key");
  if (!problem) {
    addSecret(key);
    return key;
  }
  const said = clip(inert(redact(stderr.trim(), key ? [key, ...secrets] : secrets)), SHOWN_CHARACTERS);
  const remedy = "It must print the key on its first line, with no terminal to ask on.";
  throw new AgentError("usage", `${keySource} ${problem}${said ? `: ${said}\n` : ". "}${remedy}`);
}

/** Runs it in an empty folder, where no file that a model wrote can change what it does. */
async function run(
  { command, env }: KeyCommand,
  signal?: AbortSignal,
): Promise<Record<"stdout" | "stderr" | "fault", string>> {
  const words = typeof command === "string" ? ["-c", command] : ["-c", 'exec "$@"', "sh", ...command];
  const cwd = mkdtempSync(join(tmpdir(), "agent-key-"));
  const child = spawn("/bin/sh", words, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const result = { stdout: "", stderr: "", fault: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      if (result[name].length < MOST_CHARACTERS) result[name] += text;
    });
  }
  const stop = (): void => void attempt(() => child.pid && process.kill(-child.pid, "SIGKILL"));
  const timer = after(TIMEOUT_MS, () => {
    result.fault = `ran for over ${TIMEOUT_MS / 1000} s`;
    stop();
  });
  signal?.addEventListener("abort", stop);
  process.once("exit", stop);
  try {
    const closed = new Promise((resolve) => child.once("close", resolve));
    const [code, killer] = await once(child, "exit");
    await Promise.race([closed, delay(LAST_OUTPUT_MS, undefined, { ref: false })]);
    if (code !== 0) result.fault ||= killer ? `was ended by ${killer}` : `exited with ${code}`;
  } catch (error) {
    result.fault = `could not be started (${messageOf(error)})`;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
    process.off("exit", stop);
    child.stdout.destroy();
    child.stderr.destroy();
    rmSync(cwd, { recursive: true, force: true });
  }
  return result;
}
