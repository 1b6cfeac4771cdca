/** Runs a command with no terminal, so that nothing it starts can wait for a person or outlive us. */
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { after, deferred } from "../core/abort.ts";
import type { Environment } from "../core/tool.ts";
import type { Children } from "./reaper.ts";

export interface CommandOptions {
  folder: string;
  env: Environment;
  children: Children;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Text for its stdin. Default: none. */
  input?: string;
  /** Gets stdout and stderr, in the order written. */
  onOutput(chunk: Buffer): void;
}

export interface CommandResult {
  exitCode: number;
  timedOut: boolean;
}

const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "false",
  GIT_TERMINAL_PROMPT: "0",
};
/** How long to wait for more output once the shell has gone and a background job still holds the pipe. */
const QUIET_MS = 200;
const LONGEST_DRAIN_MS = 1000;

/**
 * The command waits for a first line, which is sent once the reaper knows of it. Node's pipes are sockets, on which
 * `> /dev/stderr` fails, so `cat` stands between.
 */
const WRAPPERS = {
  bash: 'read -r _ || exit; exec > >(exec cat) 2>&1; "$@"; exit',
  sh: 'read -r _ || exit; exec 2>&1; "$@"',
};

function findShell(env: Environment): { path: string; wrapper: string } {
  const folders = [...(env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/")), "/bin"];
  const bash = folders.map((folder) => join(folder, "bash")).find(existsSync);
  return bash ? { path: bash, wrapper: WRAPPERS.bash } : { path: "/bin/sh", wrapper: WRAPPERS.sh };
}

/** Runs a shell line or a list of arguments, and returns when that process exits. Background jobs live on. */
export async function runCommand(command: string | string[], options: CommandOptions): Promise<CommandResult> {
  const { children, signal } = options;
  signal?.throwIfAborted();
  const shell = findShell(options.env);
  // With a socket for stdin, bash would take itself for a remote shell and read ~/.bashrc.
  const flags = shell.wrapper === WRAPPERS.bash ? ["--norc", "-c"] : ["-c"];
  const words = typeof command === "string" ? [shell.path, ...flags, command] : command;
  const wrapper = options.input === undefined ? shell.wrapper.replace('"$@"', '"$@" </dev/null') : shell.wrapper;
  const child = execa(shell.path, [...flags, wrapper, "agent", ...words], {
    cwd: options.folder,
    env: { ...options.env, ...UNATTENDED },
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
    stderr: "ignore",
  });
  const { pid } = child;
  if (pid === undefined) throw new Error(`The command could not be started: ${(await child).originalMessage}`);
  children.adopt(pid);
  child.stdin.on("error", () => {}).end(`\n${options.input ?? ""}`);
  child.stdout.on("data", options.onOutput);

  let timedOut = false;
  const stop = (): void => children.stop(pid);
  const timer = after(options.timeoutMs, () => {
    timedOut = true;
    stop();
  });
  signal?.addEventListener("abort", stop);
  const exitCode = await new Promise<number>((resolve) => child.once("exit", (code) => resolve(code ?? 128)));
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  await drained(child.stdout as Socket);
  (child.stdout as Socket).off("data", options.onOutput).unref();
  return { exitCode, timedOut };
}

async function drained(output: Socket): Promise<void> {
  if (output.readableEnded) return;
  const { promise, resolve } = deferred<void>();
  const quiet = setTimeout(() => setImmediate(resolve), QUIET_MS);
  const longest = setTimeout(resolve, LONGEST_DRAIN_MS);
  const wait = (): unknown => quiet.refresh();
  output.on("data", wait).once("end", resolve);
  await promise;
  output.off("data", wait);
  clearTimeout(quiet);
  clearTimeout(longest);
}
