import type { UserEntry } from "./entries.ts";
import type { Round } from "./rounds.ts";

/** A list that the model is given in the place of rounds that are summarised or left out, such as the files changed. */
export interface Reminder {
  label: string;
  /** The new list, oldest first. `rounds` and `messages` are leaving the context, and `earlier` is the list so far. */
  items(rounds: Round[], earlier: string[], messages: UserEntry[]): string[];
}
