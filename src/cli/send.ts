import { sendToAgent } from "../features/sub-agents/command.ts";
import type { Flags } from "./flags.ts";
import { runAsTurn } from "./run.ts";

/** `agent agents send`. */
export const send = (id: string, words: string[], flags: Flags): Promise<void> =>
  runAsTurn({ ...flags, isWhole: true }, (caller) => sendToAgent(caller, id, words.join(" ")));
