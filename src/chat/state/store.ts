/** Holds the chat's state, and is the only place where it is replaced. */

import type { Environment } from "../../core/tool.ts";
import type { TurnOptions } from "../../turn/types.ts";
import { draftOf } from "../editor/draft.ts";
import { newTheme, shadeFrom } from "../terminal/theme.ts";
import { NO_RUN } from "../transcript/call-summary.ts";
import { ACTIONS, NO_ACTIVITY } from "./actions.ts";
import type { ChatState } from "./state.ts";

type Bound<Action> = Action extends (state: ChatState, ...details: infer Details) => unknown
  ? (...details: Details) => void
  : never;

export interface Store {
  /** The state at this moment. Read it again after an action or an `await`. */
  readonly state: ChatState;
  readonly act: { [Name in keyof typeof ACTIONS]: Bound<(typeof ACTIONS)[Name]> };
}

/** The state of a chat that has just opened. */
export const firstState = (options: TurnOptions, env: Environment, files: string[]): ChatState => ({
  options,
  theme: newTheme(shadeFrom(env), env),
  shades: { background: shadeFrom(env), configured: "auto" },
  status: { model: "no model", mode: "ask", session: "", tokens: 0 },
  now: 0,
  draft: draftOf(""),
  pastes: new Map(),
  files,
  terminalTakenAt: 0,
  steering: [],
  queue: [],
  activity: NO_ACTIVITY,
  skills: [],
  outputs: [],
  run: NO_RUN,
});

/** A store that calls `onChange` after each action. */
export function newStore(first: ChatState, onChange: () => void): Store {
  let state = first;
  const bind =
    (action: (state: ChatState, ...details: never[]) => Partial<ChatState>) =>
    (...details: never[]): void => {
      state = { ...state, ...action(state, ...details) };
      onChange();
    };
  return {
    get state() {
      return state;
    },
    act: Object.fromEntries(Object.entries(ACTIONS).map(([name, action]) => [name, bind(action)])) as Store["act"],
  };
}
