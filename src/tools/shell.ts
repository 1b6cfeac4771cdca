import description from "../../prompts/tools/shell.md?raw";
import { fill } from "../core/text.ts";
import { defineTool, parameters, type Tool, type ToolContext } from "../core/tool.ts";
import type { Started } from "../process/command.ts";
import type { Children } from "../process/reaper.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

/** What the rules judge in a call, and what a person is shown of it. */
export const shellSubject: Pick<Tool, "subject"> = { subject: ({ command }) => ({ command: String(command) }) };

/** Takes over a command that runs on, and gives what to tell the model. */
type Keeper = (started: Started, command: string, context: ToolContext, timeoutSeconds?: number) => string;

/** The shell tool. What it starts joins `children`, and what it leaves running goes to the keeper. */
export const shellTool = (children: () => Promise<Children>, loadKeeper: () => Promise<Keeper>): Tool =>
  defineTool<{ command: string; timeout_seconds?: number; background?: boolean }>({
    name: "shell",
    description: fill(description),
    parameters: parameters(
      { command: { type: "string" }, timeout_seconds: { type: "number" }, background: { type: "boolean" } },
      "command",
    ),
    effect: "external",
    favourTail: true,
    isTerminal: true,
    ...shellSubject,
    async run({ command, timeout_seconds, background }, context) {
      const { folder, env, signal, write } = context;
      const { awaitExit, startCommand } = await import("../process/command.ts");
      const seconds = timeout_seconds || DEFAULT_TIMEOUT_SECONDS;
      if (seconds < 0) throw new Error("timeout_seconds cannot be negative. Nothing was run.");
      // Loaded first, so that no output comes before the keeper has it.
      const keep = background && (await loadKeeper());
      const started = await startCommand(command, { folder, env, signal, children: await children(), onOutput: write });
      if (keep) return keep(started, command, context, timeout_seconds);

      const { exitCode, timedOut } = await awaitExit(started, seconds * 1000, signal);
      const runsOn = !timedOut && !signal.aborted && (await started.survivors()).length > 0;
      const kept = runsOn ? (await loadKeeper())(started, command, context) : "";
      if (!runsOn) started.finish();
      signal.throwIfAborted();
      if (timedOut)
        throw new Error(
          `[Timed out after ${seconds} s and was stopped. Raise timeout_seconds, or run it in the background.]`,
        );
      if (exitCode) throw new Error(`${kept}\n[Exit code ${exitCode}]`.trimStart());
      return kept;
    },
  });
