import type { Caller } from "../turn/caller.ts";
import type { Store } from "./state/store.ts";
import type { Screen } from "./terminal/screen.tsx";
import type { Theme } from "./terminal/theme.ts";

/** An open chat: its store, and the terminal that it is shown on. */
export interface Chat extends Store {
  /** With the options that the state holds now. */
  readonly caller: Readonly<Caller>;
  /** Short for `state.theme`. */
  readonly theme: Theme;
  readonly screen: Screen;
  /** Gives the terminal to another program for a while. */
  lendTerminal<T>(use: () => Promise<T>): Promise<T>;
  quit(): void;
}
