import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { removalAtExit } from "../../store/watchdog.ts";

/** The files that one sandbox needs for itself. No command can change them. */
export interface OwnFiles {
  root: string;
  /** The part that commands see. */
  shown: string;
  /** Inside `shown`: the named pipes for the output of commands. */
  pipes: string;
  /** A file to put in the place of a hidden one. It holds the text. Without a text, nobody may open it. */
  cover(text?: string): string;
  remove(): void;
}

export function makeOwnFiles(): OwnFiles {
  // The path of the probe's socket must be short.
  const root = realpathSync(attempt(() => mkdtempSync("/tmp/agent-")) ?? mkdtempSync(join(tmpdir(), "agent-")));
  const removal = removalAtExit(root);
  const shown = join(root, "shown");
  const pipes = join(shown, "pipes");
  const unreadable = join(root, "unreadable");
  mkdirSync(pipes, { recursive: true });
  writeFileSync(unreadable, "", { mode: 0 });
  let covers = 0;
  function cover(text?: string): string {
    if (text === undefined) return unreadable;
    const path = join(root, `cover-${++covers}`);
    writeFileSync(path, text);
    return path;
  }
  return { root, shown, pipes, cover, remove: removal.start };
}
