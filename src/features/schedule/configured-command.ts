/** Runs a command that config.yaml names. */

import { dirname } from "node:path";
import { withoutSecrets } from "../../config/child-environment.ts";
import { findSecrets } from "../../config/secrets.ts";
import { shellQuoted } from "../../core/text.ts";
import { type Paths, sessionFiles } from "../../store/paths.ts";
import { guardOutput } from "../../tools/guard.ts";
import type { TaskContext } from "./task.ts";

const TIMEOUT_MS = 60_000;

interface Finished {
  /** Why it failed; "" if it did not. */
  fault: string;
  /** It could not be started or did not end, so its exit code is not an answer. */
  isBroken: boolean;
  output: string;
}

/** Output that is too long is saved in the session. `input` goes to its stdin, and never into its command line. */
export async function runConfigured(
  { runtime, config, signal }: TaskContext,
  command: string | string[],
  { folder, session, input }: { folder: string; session: string; input?: string },
): Promise<Finished> {
  const { runCommand } = await import("../../process/command.ts");
  const secrets = findSecrets(config, runtime.env);
  const guard = guardOutput({
    limit: config.limits.tool_output_bytes,
    folder: sessionFiles(runtime.paths, session).output,
    secrets,
    favourTail: true,
  });
  const { exitCode, timedOut } = await runCommand(besideConfig(command, runtime.paths), {
    folder,
    input,
    signal,
    env: withoutSecrets(runtime.env, secrets, [command].flat().join(" ")),
    children: await runtime.children(),
    timeoutMs: TIMEOUT_MS,
    onOutput: guard.write,
  });
  const output = guard.end().text.trim();
  signal.throwIfAborted();
  return {
    fault: timedOut ? `ran for over ${TIMEOUT_MS / 1000} s` : exitCode ? `exited with ${exitCode}` : "",
    isBroken: timedOut || exitCode === 126 || exitCode === 127,
    output,
  };
}

/** A program that is named by a relative path is found beside the config, whatever folder it runs in. */
export function besideConfig(command: string | string[], { configFile }: Paths): string | string[] {
  const base = dirname(configFile);
  if (typeof command === "string") return command.replace(/^\s*(?=[\w.-]+\/)/, () => `${shellQuoted(base)}/`);
  return command.map((word, index) => (index === 0 && /^[\w.-]+\//.test(word) ? `${base}/${word}` : word));
}
