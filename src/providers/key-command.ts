/** Gets a provider's key from its `api_key_command`, and keeps it for as long as this process lives. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type Endpoint, type KeyCommand, NOT_IN_A_KEY } from "../config/endpoint.ts";
import { addSecret } from "../config/secrets.ts";
import { abortable, after } from "../core/abort.ts";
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

/** One run of a command. All requests that need a key at the same time share it, also if it fails. */
interface Run {
  key: Promise<string>;
  /** A run is cancelled when the request that started it is stopped. */
  state: "usable" | "failed" | "cancelled";
}

const latestRuns = new Map<string, Run>();

/** Makes a request with the command's key. If that is refused and the command has another by now, it tries that. */
export async function withCommandKey<T>(
  endpoint: Endpoint,
  keyCommand: KeyCommand,
  signal: AbortSignal | undefined,
  request: (key: string) => Promise<T>,
): Promise<T> {
  const { key, run } = await sharedKey(endpoint, keyCommand, signal);
  try {
    return await request(key);
  } catch (error) {
    if (diagnosisOf(error)?.errorClass !== "auth") throw error;
    const renewed = await sharedKey(endpoint, keyCommand, signal, run);
    if (renewed.key === key) throw error;
    return request(renewed.key);
  }
}

/** The key of an endpoint that has a command. The command runs only if there is no key yet. */
export const commandKey = async (endpoint: Endpoint, signal?: AbortSignal): Promise<string | undefined> =>
  endpoint.keyCommand && (await sharedKey(endpoint, endpoint.keyCommand, signal)).key;

/** The key of the latest run, or of a new one if that is of no use. `refused` is the run whose key the server refused. */
async function sharedKey(
  endpoint: Endpoint,
  keyCommand: KeyCommand,
  signal?: AbortSignal,
  refused?: Run,
): Promise<{ key: string; run: Run }> {
  const id = JSON.stringify([endpoint.provider, keyCommand]);
  const latest = latestRuns.get(id);
  // A request that was already under way shares a failed renewal. Only a new request gives the command another try.
  const isShared =
    latest && latest !== refused && (latest.state === "usable" || (refused && latest.state === "failed"));
  if (isShared) {
    try {
      return { key: await (signal ? abortable(latest.key, signal) : latest.key), run: latest };
    } catch (error) {
      if (signal?.aborted || latest.state !== "cancelled") throw error;
      return sharedKey(endpoint, keyCommand, signal, refused);
    }
  }
  const run: Run = {
    state: "usable",
    key: fetchKey(endpoint, keyCommand, signal).catch((error) => {
      run.state = signal?.aborted ? "cancelled" : "failed";
      throw error;
    }),
  };
  latestRuns.set(id, run);
  return { key: await run.key, run };
}

async function fetchKey(
  { keySource, secrets }: Endpoint,
  keyCommand: KeyCommand,
  signal?: AbortSignal,
): Promise<string> {
  signal?.throwIfAborted();
  const { stdout, stderr, fault } = await runCommand(keyCommand, signal);
  signal?.throwIfAborted();
  // Password managers put notes on the lines after the first.
  const key = stdout.trim().split("\n")[0]?.trim() ?? "";
  const problem =
    fault || (!key && "printed no key") || (NOT_IN_A_KEY.test(key) && "printed a character that no key has");
  if (!problem) {
    addSecret(key);
    return key;
  }
  const said = clip(inert(redact(stderr.trim(), key ? [key, ...secrets] : secrets)), SHOWN_CHARACTERS);
  const remedy = "It must print the key on its first line, with no terminal to ask on.";
  throw new AgentError("usage", `${keySource} ${problem}${said ? `: ${said}\n` : ". "}${remedy}`);
}

/** Runs the command in an empty folder, where no file that a model wrote can change what it does. */
async function runCommand(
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
