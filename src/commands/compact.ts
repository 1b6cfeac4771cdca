import { AgentError } from "../core/errors.ts";
import { count } from "../core/format.ts";
import { logSize } from "../store/log-reader.ts";
import { openPause } from "../store/log-turns.ts";
import { askServer } from "../turn/ask-server.ts";
import { nothingSpent } from "../turn/budget.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { underLock } from "../turn/lifecycle.ts";
import type { TurnParts } from "../turn/parts.ts";
import { repairLog, turnToRepair } from "../turn/repair.ts";
import { setUp } from "../turn/setup.ts";
import type { Outcome } from "../turn/types.ts";

/** `compact`: summarises all but the newest `keep_tokens`. If the whole context is smaller, it keeps only the last turn. */
export async function compactNow({ runtime, options, front }: Caller): Promise<Report> {
  const setup = await askServer(await setUp(runtime, options, front));
  let turns = 0;
  const work = async (turn: TurnParts): Promise<Outcome> => {
    if (openPause(setup.files.log))
      throw new AgentError("failed", "A turn waits for approval. Answer it first: agent pending");
    repairLog(turn, turnToRepair(setup));
    turns = await turn.window.compactNow();
    return { status: "completed", text: "" };
  };
  const error = logSize(setup.files.log) ? (await underLock(setup, nothingSpent(), work)).error : undefined;
  if (error) throw new AgentError(error.kind, error.message);
  return {
    data: { turns },
    changesContext: true,
    text: turns
      ? `Summarised ${count(turns, "turn")}. The log keeps everything.`
      : "There are no older turns to summarise.",
  };
}
