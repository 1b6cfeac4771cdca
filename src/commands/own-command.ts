import { type RunScope, runCall } from "../calls/run-call.ts";
import type { ToolCallEntry } from "../core/entries.ts";
import type { TurnResult } from "../core/events.ts";
import { ownCommandMessage } from "../core/own-command.ts";
import { newId } from "../core/text.ts";
import { shellOf } from "../features/processes/feature.ts";
import { nothingSpent } from "../turn/budget.ts";
import type { Caller } from "../turn/caller.ts";
import { withHeldLock } from "../turn/held-locks.ts";
import { underLock, withResultEvent } from "../turn/lifecycle.ts";
import { turnToRepair } from "../turn/repair.ts";
import { roundScope } from "../turn/scopes.ts";
import { setUp } from "../turn/setup.ts";
import { prepareNewTurn } from "../turn/turn.ts";
import { userEntry } from "../turn/user-entry.ts";

/** In effect no limit, because the person can stop the command with Esc. */
const TIMEOUT_SECONDS = 24 * 3600;

/** Runs the person's own command, and logs it with its output as a message that gets no reply. */
export function runYourself({ runtime, options, front }: Caller, command: string): Promise<TurnResult> {
  const args = { command, timeout_seconds: TIMEOUT_SECONDS };
  const call: ToolCallEntry = { kind: "tool_call", id: newId(), name: "shell", arguments: JSON.stringify(args) };
  const { id, name } = call;
  const spent = nothingSpent();
  return withResultEvent(front, spent, async () =>
    underLock(await setUp(runtime, options, front), spent, async (turn) => {
      const { setup, recorder } = turn;
      await prepareNewTurn(turn, turnToRepair(setup));
      recorder.emit({ type: "tool_call", id, name, arguments: call.arguments, isByPerson: true });
      const tool = shellOf(setup);
      // The person typed it, so it gets their whole environment. Its output is masked like any other.
      const scope: RunScope = {
        ...roundScope(turn),
        env: withHeldLock(runtime.env, recorder.lockToken),
        // What it changes is the person's own work. Without snapshots, undo and diff never count it.
        aroundCall: (_tool, run) => run(),
      };
      const { status, output, ms = 0, spill } = await runCall(scope, { call, tool, args });
      const text = ownCommandMessage(command, output);
      recorder.record({ ...userEntry(setup, recorder.turnId, { text, images: [] }), origin: "shell" });
      recorder.emit({ type: "tool_result", id, name, status, output, ms, file: spill });
      return { status: "completed", text: "" };
    }),
  );
}
