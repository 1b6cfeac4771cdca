import type { UserEntry } from "./entries.ts";
import type { Round } from "./rounds.ts";

/** A list that the model is given in the place of rounds that are summarised or left out, such as the files changed. */
export interface Reminder {
  label: string;
  /** The list, oldest first, from the rounds that go, the list as it was before them, and the messages that go. */
  items(rounds: Round[], earlier: string[], messages: UserEntry[]): string[];
}
