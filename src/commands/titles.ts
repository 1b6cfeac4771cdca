import { findSecrets } from "../config/secrets.ts";
import { asWritten } from "../core/as-written.ts";
import type { UserEntry } from "../core/entries.ts";
import { redact } from "../core/secrets.ts";
import { inert, oneLine } from "../core/text.ts";
import { entriesForward } from "../store/log-forward.ts";
import { projectOf } from "../store/project.ts";
import { realPath } from "../store/real-path.ts";
import type { Caller } from "../turn/caller.ts";
import type { Session } from "../turn/session-lock.ts";

/** How far into a conversation its first message is looked for. */
const REACH_BYTES = 4 * 1024 * 1024;
const TITLE_CHARACTERS = 60;

/** True for a message that can name its conversation. */
export const isTitle = ({ origin, text }: UserEntry): boolean => !origin && /\S/.test(text);

/** The first message that the person wrote in a part of a log; failing that, the first of any kind. */
export function firstMessage(log: string, from: number, to: number): UserEntry | undefined {
  let other: UserEntry | undefined;
  for (const { entry } of entriesForward(log, from, Math.min(to, from + REACH_BYTES))) {
    if (entry.kind !== "user") continue;
    if (isTitle(entry)) return entry;
    other ??= entry;
  }
  return other;
}

interface Labeller {
  title(message: UserEntry | undefined): string;
  folder(workingFolder: string | undefined): string | null;
}

/** Makes the titles and the folders of one listing. */
export function labeller({ runtime }: Caller, { config }: Session): Labeller {
  const secrets = findSecrets(config, runtime.env);
  const home = realPath(runtime.paths.home);
  const roots = new Map<string, string>();
  return {
    // Secrets are masked before the text is cut, because half a secret would not be recognised.
    title: (message) => inert(oneLine(redact(message ? asWritten(message) : "", secrets), TITLE_CHARACTERS)),
    folder(folder) {
      if (!folder) return null;
      const root = roots.get(folder) ?? projectOf(folder, home) ?? folder;
      roots.set(folder, root);
      return root;
    },
  };
}
