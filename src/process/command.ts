/** Runs a command with no terminal, so that nothing it starts can wait for a person or outlive us. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { after } from "../core/abort.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";
import type { Leader, LeaderRequest } from "./leader.ts";
import { openPipe, type Pipe } from "./pipe.ts";
import { hasGroup, survivorsOf } from "./process-tree.ts";
import type { Children } from "./reaper.ts";
import type { Sandbox } from "./sandbox/sandboxes.ts";
import { findProgram, pathFolders } from "./search-path.ts";

interface StartOptions {
  folder: string;
  env: Environment;
  children: Children;
  signal?: AbortSignal;
  /** Default: it runs unconfined. */
  sandbox?: Sandbox;
  /** Text for its stdin. Default: none. */
  input?: string;
  /** Gets stdout and stderr, in the order written. A chunk is valid only during the call. */
  onOutput(chunk: Buffer): void;
}

interface CommandOptions extends StartOptions {
  timeoutMs: number;
}

export interface Started extends Omit<Pipe, "writeEnd"> {
  /** The first process. All that the command starts is in its process session. */
  pid: number;
  /** The exit code of that first process. */
  exited: Promise<number>;
  /** After the exit: the pids of what it left running. Each call gives the same answer. */
  survivors(): Promise<number[]>;
  /** Stops it and all that it started. */
  stop(): void;
  /** Sends its later output elsewhere, and lets this process exit without waiting for it. */
  detach(onOutput: StartOptions["onOutput"]): void;
}

interface CommandResult {
  exitCode: number;
  timedOut: boolean;
}

/** These keep programs from waiting for a person. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "false",
  GIT_TERMINAL_PROMPT: "0",
};
/** Time for helpers such as `>(tee log)` to end, which they do just after their shell. */
const STRAGGLER_MS = 40;
/** The command waits for a first line on stdin. That is sent once the reaper knows of it, so it can never be left behind. */
const WHEN_ADOPTED = 'read -r _ || exit; exec "$@"';

/** The arguments that run a shell line: in bash where there is one, which is what models write for. */
function inShell(line: string, env: Environment): string[] {
  const bash = findProgram("bash", [...pathFolders(env), "/bin"]);
  // With a socket for stdin, bash would take itself for a remote shell and read ~/.bashrc.
  return bash ? [bash, "--norc", "-c", line] : ["/bin/sh", "-c", line];
}

async function startUnconfined({ args, folder, env, onOutput }: LeaderRequest): Promise<Leader> {
  const { writeEnd, drain, finish } = await openPipe(onOutput);
  try {
    const child = spawn("/bin/sh", args, { cwd: folder, env, detached: true, stdio: ["pipe", writeEnd, "ignore"] });
    await once(child, "spawn");
    const pid = child.pid as number;
    return {
      pid,
      drain,
      finish,
      exited: new Promise((resolve) =>
        child.once("exit", (code, killer) => resolve(code ?? 128 + (killer ? constants.signals[killer] : 0))),
      ),
      begin: (input) => child.stdin?.on("error", () => {}).end(input),
      prepareStop: () => [pid],
      unref: () => child.unref(),
    };
  } finally {
    closeSync(writeEnd);
  }
}

function whyNotStarted(error: unknown, folder: string): string {
  if (!existsSync(folder)) return `the working folder ${folder} no longer exists. No command can run until it is back.`;
  if (codeOf(error) === "E2BIG") return "it is too long for the system. Put it in a file, and run that.";
  return messageOf(error);
}

/** Starts a shell line or a list of arguments. Every command starts here. */
export async function startCommand(command: string | string[], options: StartOptions): Promise<Started> {
  const { folder, env, children, signal, input, sandbox } = options;
  let { onOutput } = options;
  signal?.throwIfAborted();
  if ([command].flat().some((word) => word.includes("\0"))) throw new Error("A command cannot hold a NUL character.");
  const words = typeof command === "string" ? inShell(command, env) : command;
  const wrapper = `exec 2>&1; ${WHEN_ADOPTED}${input === undefined ? " </dev/null" : ""}`;
  const leader = await (sandbox ? sandbox.start : startUnconfined)({
    args: ["-c", wrapper, "agent", ...words],
    folder,
    env: { ...env, ...UNATTENDED },
    onOutput: (chunk) => onOutput(chunk),
  }).catch((error) => {
    throw new Error(`The command could not be started: ${whyNotStarted(error, folder)}`);
  });
  const { pid, drain, finish, exited } = leader;
  children.adopt(pid);
  leader.begin(signal?.aborted ? "" : `\n${input ?? ""}`);
  let left: Promise<number[]> | undefined;
  return {
    pid,
    drain,
    finish,
    exited,
    survivors() {
      left ??= drain() || hasGroup(pid) ? delay(STRAGGLER_MS).then(() => survivorsOf(pid)) : Promise.resolve([]);
      return left;
    },
    stop() {
      for (const each of leader.prepareStop()) children.stop(each);
    },
    detach(receiver) {
      onOutput = receiver;
      leader.unref();
    },
  };
}

/** Waits until the first process exits. It is stopped when the time is up or the signal aborts. */
export async function awaitExit(
  { exited, stop }: Started,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<CommandResult> {
  let timedOut = false;
  const timer = after(timeoutMs, () => {
    timedOut = true;
    stop();
  });
  signal?.addEventListener("abort", stop);
  const exitCode = await exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  return { exitCode, timedOut };
}

/** Runs a command, and returns when its first process exits. Background jobs live on. */
export async function runCommand(command: string | string[], options: CommandOptions): Promise<CommandResult> {
  const started = await startCommand(command, options);
  return awaitExit(started, options.timeoutMs, options.signal).finally(started.finish);
}
