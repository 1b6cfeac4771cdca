/** Runs a command with no terminal, so that nothing it starts can wait for a person or outlive us. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "../core/abort.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";
import { openPipe } from "./pipe.ts";
import type { Children } from "./reaper.ts";

export interface CommandOptions {
  folder: string;
  env: Environment;
  children: Children;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Text for its stdin. Default: none. */
  input?: string;
  /** Gets stdout and stderr, in the order written. A chunk is valid only during the call. */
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
/** The command waits for a first line, which is sent once the reaper knows of it. */
const WHEN_ADOPTED = 'read -r _ || exit; exec "$@"';

/** The arguments that run a shell line: in bash where there is one, which is what models write for. */
function inShell(line: string, env: Environment): string[] {
  const folders = [...(env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/")), "/bin"];
  const bash = folders.map((folder) => join(folder, "bash")).find(existsSync);
  // With a socket for stdin, bash would take itself for a remote shell and read ~/.bashrc.
  return bash ? [bash, "--norc", "-c", line] : ["/bin/sh", "-c", line];
}

/** Starts a session whose output goes to `writeEnd`, and closes our copy of that. */
async function start(words: string[], writeEnd: number, { folder, env, input }: CommandOptions): Promise<ChildProcess> {
  const wrapper = `exec 2>&1; ${WHEN_ADOPTED}${input === undefined ? " </dev/null" : ""}`;
  try {
    const child = spawn("/bin/sh", ["-c", wrapper, "agent", ...words], {
      cwd: folder,
      env: { ...env, ...UNATTENDED },
      detached: true,
      stdio: ["pipe", writeEnd, "ignore"],
    });
    await once(child, "spawn");
    return child;
  } catch (error) {
    throw new Error(`The command could not be started: ${whyNotStarted(error, folder)}`);
  } finally {
    closeSync(writeEnd);
  }
}

function whyNotStarted(error: unknown, folder: string): string {
  if (!existsSync(folder)) return `the working folder ${folder} no longer exists. No command can run until it is back.`;
  if (codeOf(error) === "E2BIG") return "it is too long for the system. Put it in a file, and run that.";
  return messageOf(error);
}

/** Runs a shell line or a list of arguments, and returns when that process exits. Background jobs live on. */
export async function runCommand(command: string | string[], options: CommandOptions): Promise<CommandResult> {
  const { children, signal, input } = options;
  signal?.throwIfAborted();
  if ([command].flat().some((word) => word.includes("\0"))) throw new Error("A command cannot hold a NUL character.");
  const { writeEnd, finish } = await openPipe(options.onOutput);
  const words = typeof command === "string" ? inShell(command, options.env) : command;
  const child = await start(words, writeEnd, options);
  const pid = child.pid as number;
  children.adopt(pid);
  child.stdin?.on("error", () => {}).end(signal?.aborted ? "" : `\n${input ?? ""}`);

  let timedOut = false;
  const stop = (): void => children.stop(pid);
  const timer = after(options.timeoutMs, () => {
    timedOut = true;
    stop();
  });
  signal?.addEventListener("abort", stop);
  const exitCode = await new Promise<number>((resolve) =>
    child.once("exit", (code, killer) => resolve(code ?? 128 + (killer ? constants.signals[killer] : 0))),
  );
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  finish();
  return { exitCode, timedOut };
}
