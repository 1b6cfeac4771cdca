import { AgentError } from "../core/errors.ts";
import type { Environment } from "../core/tool.ts";

/** Hands the terminal to the person's editor until it closes. */
export async function openEditor(file: string, env: Environment): Promise<void> {
  const { execa } = await import("execa");
  if (!env.VISUAL && !env.EDITOR && !process.stdin.isTTY)
    throw new AgentError("usage", `There is no terminal to edit on. Change ${file} directly, or set EDITOR.`);
  const editor = env.VISUAL || env.EDITOR || "vi";
  // The variable may hold options, so a shell reads it. The file's name stays an argument.
  const { failed } = await execa("/bin/sh", ["-c", `${editor} "$1"`, "editor", file], {
    stdio: "inherit",
    env,
    extendEnv: false,
    reject: false,
  });
  if (failed) throw new AgentError("failed", `The editor (${editor}) failed. Set EDITOR to one that works.`);
}
