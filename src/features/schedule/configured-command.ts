/** Runs a command that config.yaml names. */

import { dirname } from "node:path";
import { withoutSecrets } from "../../config/child-environment.ts";
import { findSecrets } from "../../config/secrets.ts";
import { shellQuoted } from "../../core/text.ts";
import { sessionFiles } from "../../store/paths.ts";
import { guardOutput } from "../../tools/guard.ts";
import type { TaskContext } from "./task.ts";

const TIMEOUT_MS = 60_000;

export interface Finished {
  /** Why it failed; "" if it did not. */
  fault: string;
  /** It could not be run, or never ended. That is no answer of the command's own. */
  isBroken: boolean;
  output: string;
}

/** Its output, through the overflow guard of a session. `input` goes to its stdin, and never into its command line. */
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
  const options = {
    folder,
    input,
    signal,
    env: withoutSecrets(runtime.env, secrets, [command].flat().join(" ")),
    children: await runtime.children(),
    timeoutMs: TIMEOUT_MS,
  };
  const { exitCode, timedOut } = await runCommand(anchored(command, dirname(runtime.paths.configFile)), {
    ...options,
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
export function anchored(command: string | string[], base: string): string | string[] {
  if (typeof command === "string") return command.replace(/^\s*(?=[\w.-]+\/)/, () => `${shellQuoted(base)}/`);
  return command.map((word, index) => (index === 0 && /^[\w.-]+\//.test(word) ? `${base}/${word}` : word));
}
