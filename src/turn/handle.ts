/** What a built-in tool may know of the turn that runs it. Tools from extensions never get this. */

import type { FileChangeEntry } from "../core/entries.ts";
import type { JsonObject } from "../core/json.ts";
import type { Environment, Tool, ToolContext } from "../core/tool.ts";
import type { SessionFiles } from "../store/paths.ts";
import type { Budget } from "./budget.ts";

/** The log in which a turn's changes to files are recorded. */
export interface ChangeLog {
  files: SessionFiles;
  record(changes: FileChangeEntry[]): void;
}

/** A sub-agent inherits all of this from whoever sent it a message: a turn, the person or a program. */
export interface TurnHandle {
  readonly toolNames: string[];
  /** The rules that the person has allowed for now. */
  readonly grants: string[];
  /** The environment for child processes. */
  readonly env: Environment;
  readonly budget: Budget;
  /** Records a file change in the parent's log. It is absent where the parent writes no log. */
  readonly recordChange?: ToolContext["recordChange"];
  /** The same for changes that are found after they were made. */
  readonly changeLog?: ChangeLog;
}

export interface TurnTool<Args = JsonObject> extends Omit<Tool<Args>, "run"> {
  runInTurn(args: Args, context: ToolContext, turn: TurnHandle): string | Promise<string>;
}

/** Lets `runInTurn` take typed arguments, which the turn has checked against `parameters`. */
export const defineTurnTool = <Args>(tool: TurnTool<Args>): TurnTool => tool as TurnTool;

/** The tool as an ordinary one, for one turn. */
export const bindTool = (tool: Tool | TurnTool, turn: TurnHandle): Tool =>
  "run" in tool ? tool : { ...tool, run: (args, context) => tool.runInTurn(args, context, turn) };
