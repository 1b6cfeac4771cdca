import ran from "../../prompts/notes/ran.md?raw";
import { runCall } from "../agent/call.ts";
import { reported, underLock } from "../agent/frame.ts";
import { mend } from "../agent/open.ts";
import { nothingSpent, setUp } from "../agent/setup.ts";
import { userEntry } from "../agent/turn.ts";
import type { ToolCallEntry } from "../core/entries.ts";
import type { TurnResult } from "../core/events.ts";
import { fill, newId } from "../core/text.ts";
import { shellTool } from "../tools/shell.ts";
import type { Caller } from "./report.ts";

/** The person can stop it with Esc, so it needs no timeout of its own. */
const TIMEOUT_SECONDS = 24 * 3600;

/** Runs the person's own command, and logs it with its output as a message that gets no reply. */
export function runYourself({ runtime, options, front }: Caller, command: string): Promise<TurnResult> {
  const args = { command, timeout_seconds: TIMEOUT_SECONDS };
  const call: ToolCallEntry = { kind: "tool_call", id: newId(), name: "shell", arguments: JSON.stringify(args) };
  const { id, name } = call;
  return reported(front, nothingSpent(), async () =>
    underLock(await setUp(runtime, options, front), async (turn) => {
      mend(turn.history, turn.log, turn);
      turn.emit({ type: "tool_call", id, name, arguments: call.arguments });
      const { status, output, ms = 0, spill } = await runCall(turn, { call, tool: shellTool(runtime.children), args });
      turn.record({
        ...userEntry(turn, { text: fill(ran, { command, output: output.trimEnd() }), images: [] }),
        origin: "shell",
      });
      turn.emit({ type: "tool_result", id, name, status, output, ms, file: spill });
      return { status: "completed", text: "" };
    }),
  );
}
