/** What /resume and /back share: naming a fork, and moving the chat into a session. */

import { namesIn } from "../../store/files.ts";
import { sessionFiles } from "../../store/paths.ts";
import type { Chat } from "../chat.ts";
import { printBlock, sourceRow } from "../transcript/print.ts";
import { changeOptions } from "./options.ts";

/** Leaves room for a number within the 64 characters of a session's name. */
const LONGEST_STEM = 56;
const AGES = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
] as const;

/** "5m ago", "3d ago"; "" for a time that cannot be read. */
export function age(time: string | undefined): string {
  const ms = Date.now() - Date.parse(time ?? "");
  const unit = AGES.find(([, length]) => ms >= length);
  return unit ? `${Math.floor(ms / unit[1])}${unit[0]} ago` : Number.isNaN(ms) ? "" : "now";
}

/** Whether no session has this name. */
export const isUnusedSession = (chat: Chat, name: string): boolean =>
  !namesIn(sessionFiles(chat.caller.runtime.paths, name).folder).length;

/** The first of "stem", "stem-v2", "stem-v3" and so on that fits. */
export function firstFittingName(stem: string, fits: (name: string) => boolean): string {
  const start = [...stem].slice(0, LONGEST_STEM).join("");
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${start}-v${number}`;
    if (fits(name)) return name;
  }
}

/** Moves the chat into a session, whose last turns are shown under a line that names it. */
export async function enterSession(chat: Chat, session: string): Promise<void> {
  printBlock(chat, [sourceRow(chat, `session ${session}`)]);
  await changeOptions(chat, { session });
}
