import description from "../../prompts/tools/shell.md?raw";
import autoNote from "../../prompts/tools/shell-auto.md?raw";
import readNote from "../../prompts/tools/shell-read.md?raw";
import { fill } from "../core/text.ts";
import { defineTool, type Environment, parameters, type Tool, type ToolContext } from "../core/tool.ts";
import type { Started } from "../process/command.ts";
import type { Children } from "../process/reaper.ts";
import type { Sandbox } from "../process/sandbox/sandboxes.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;

/** What the rules judge in a call, and what a person is shown of it. */
export const shellSubject: Pick<Tool, "subject"> = { subject: ({ command }) => ({ command: String(command) }) };

/** Takes over a command that is still running after its call, and returns a note for the model. */
type Keeper = (
  started: Started,
  command: string,
  context: ToolContext,
  /** `isCutOff` means that its sandbox has no network. */
  how: { timeoutSeconds?: number; isCutOff: boolean },
) => string;

interface ShellArguments {
  command: string;
  timeout_seconds?: number;
  background?: boolean;
  unsandboxed?: boolean;
}

/** The sandbox of one command. */
export interface Confined {
  sandbox: Sandbox;
  environment(outside: Environment): Environment;
  /** What to tell the model of a failure with this output, if the sandbox may have caused it. */
  hintFor(output: string): string;
  /** Checks the files that the command created, and returns a note for the model if one is due. */
  settle(): Promise<string>;
}

export interface Confinement {
  /** The mode whose sandbox the model is told of. */
  offered?: "read" | "auto";
  isConfined(call: ShellArguments): Promise<boolean>;
  /** The sandbox for a call, or undefined if it runs outside. Throws if the rules counted on a sandbox that cannot start. */
  enter(call: ShellArguments): Promise<Confined | undefined>;
}

const SANDBOX_NOTES = { auto: autoNote, read: readNote };
/** How much of the end of the output is searched for the cause of a failure. */
const TAIL_BYTES = 4096;

const lines = (...texts: (string | undefined | false)[]): string => texts.filter(Boolean).join("\n");

/** The shell tool. What it starts joins `children`, and what it leaves running goes to the keeper. */
export function shellTool(
  children: () => Promise<Children>,
  loadKeeper: () => Promise<Keeper>,
  confinement?: Confinement,
): Tool {
  const offered = confinement?.offered;
  return defineTool<ShellArguments>({
    name: "shell",
    description: lines(fill(description), offered && fill(SANDBOX_NOTES[offered])),
    parameters: parameters(
      {
        command: { type: "string" },
        timeout_seconds: { type: "number" },
        background: { type: "boolean" },
        ...(offered === "auto" && { unsandboxed: { type: "boolean" } }),
      },
      "command",
    ),
    effect: "external",
    favourTail: true,
    isTerminal: true,
    canBeConfined: offered !== undefined,
    subject: (args) => ({
      command: String(args.command),
      isConfined: confinement && (() => confinement.isConfined(args)),
    }),
    async run(args, context) {
      const { command, timeout_seconds, background } = args;
      const { folder, signal, write } = context;
      const { awaitExit, startCommand } = await import("../process/command.ts");
      const seconds = timeout_seconds || DEFAULT_TIMEOUT_SECONDS;
      if (seconds < 0) throw new Error("timeout_seconds cannot be negative. Nothing was run.");
      // The keeper is loaded before the command starts, so that it misses no output.
      const keep = background && (await loadKeeper());
      const confined = await confinement?.enter(args);
      const isCutOff = confined?.sandbox.policy.network === false;
      let tail = "";
      const started = await startCommand(command, {
        folder,
        env: confined?.environment(context.env) ?? context.env,
        sandbox: confined?.sandbox,
        signal,
        children: await children(),
        onOutput(chunk) {
          if (confined) tail = tail.slice(-TAIL_BYTES) + chunk.subarray(-TAIL_BYTES).toString("latin1");
          write(chunk);
        },
      });
      if (keep)
        return lines(
          keep(started, command, context, { timeoutSeconds: timeout_seconds, isCutOff }),
          await confined?.settle(),
        );

      const { exitCode, timedOut } = await awaitExit(started, seconds * 1000, signal);
      const runsOn = !timedOut && !signal.aborted && (await started.survivors()).length > 0;
      const kept = runsOn && (await loadKeeper())(started, command, context, { isCutOff });
      if (!runsOn) started.finish();
      const notes = lines(kept, await confined?.settle());
      signal.throwIfAborted();
      if (timedOut)
        throw new Error(
          lines(
            notes,
            `[Timed out after ${seconds} s and was stopped. Raise timeout_seconds, or run it in the background.]`,
          ),
        );
      if (exitCode) throw new Error(lines(notes, confined?.hintFor(tail), `[Exit code ${exitCode}]`));
      return notes;
    },
  });
}
