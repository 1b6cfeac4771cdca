import description from "../../prompts/tools/shell.md?raw";
import { fill } from "../core/text.ts";
import { defineTool, parameters, type Tool } from "../core/tool.ts";
import type { Children } from "../process/reaper.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

/** The shell tool. What it starts joins `children`. */
export const shellTool = (children: () => Promise<Children>): Tool =>
  defineTool<{ command: string; timeout_seconds?: number }>({
    name: "shell",
    description: fill(description),
    parameters: parameters({ command: { type: "string" }, timeout_seconds: { type: "number" } }, "command"),
    effect: "external",
    favourTail: true,
    subject: ({ command }) => ({ command }),
    async run({ command, timeout_seconds }, { folder, env, signal, write }) {
      const { runCommand } = await import("../process/command.ts");
      const seconds = timeout_seconds || DEFAULT_TIMEOUT_SECONDS;
      if (seconds < 0) throw new Error("timeout_seconds cannot be negative. Nothing was run.");
      const options = { folder, env, signal, children: await children(), timeoutMs: seconds * 1000, onOutput: write };
      const { exitCode, timedOut } = await runCommand(command, options);
      signal.throwIfAborted();
      if (timedOut)
        throw new Error(
          `[Timed out after ${seconds} s and was stopped. Raise timeout_seconds, or run it in the background.]`,
        );
      if (exitCode) throw new Error(`[Exit code ${exitCode}]`);
      return "";
    },
  });
