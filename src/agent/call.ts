/** Runs one permitted call, through the overflow guard. */

import { wasInterrupted } from "../context/rounds.ts";
import type { ImageRef, ToolStatus } from "../core/entries.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import { REDACTED } from "../core/secrets.ts";
import type { ToolContext } from "../core/tool.ts";
import { hiddenPaths } from "../policy/judge-file.ts";
import { hashOf } from "../store/blobs.ts";
import { guardOutput } from "../tools/guard.ts";
import { awaitForeign } from "./hooks.ts";
import { outputLimit } from "./limits.ts";
import { diffOf, type ValidCall } from "./permit.ts";
import type { Turn } from "./state.ts";

export interface Ran {
  status: ToolStatus;
  output: string;
  ms?: number;
  images?: ImageRef[];
  diff?: string;
  /** Where its whole output was saved. */
  spill?: string;
}

const PROGRESS_MS = 100;

/** What the call gave. It throws only if our own state cannot be written. */
export async function runCall(turn: Turn, { call, tool, args }: ValidCall): Promise<Ran> {
  const outputBytes = outputLimit(turn);
  const guard = guardOutput({
    limit: outputBytes,
    folder: turn.files.output,
    secrets: turn.secrets,
    favourTail: tool.favourTail,
  });
  const images: ImageRef[] = [];
  const diff = turn.front.diffs ? await diffOf(tool, args, turn.folder) : undefined;
  const started = performance.now();
  let progress: NodeJS.Timeout | undefined;
  let isOver = false;

  const context: ToolContext = {
    folder: turn.folder,
    session: turn.session,
    signal: turn.signal,
    env: turn.env,
    outputBytes,
    write(output) {
      if (isOver) return;
      guard.write(output);
      progress ??= setTimeout(() => {
        progress = undefined;
        turn.emit({ type: "tool_progress", id: call.id, tail: guard.recent() });
      }, PROGRESS_MS);
    },
    attach: (bytes, mediaType) => images.push({ blob: turn.blobs.put(bytes), media_type: mediaType }),
    isHidden: hiddenPaths(turn.policy),
    recordChange(path, before, after) {
      if (before && masksAKey(Buffer.from(before), Buffer.from(after), turn.secrets)) {
        throw new Error(
          `${path} holds a key, which you were shown as ${REDACTED}. Writing that would destroy it. Use edit_file on the text around it.`,
        );
      }
      // A sub-agent's changes belong to the turn that it works for, which is the one that a person can undo.
      const parent = turn.options.child?.parent;
      const owner = parent?.log.token ? parent : turn;
      owner.record({
        kind: "file_change",
        path,
        before: before ? owner.blobs.put(before) : null,
        after: hashOf(after),
      });
    },
  };

  let status: ToolStatus = "ok";
  let closing: unknown;
  try {
    closing = await (tool.settlesOnAbort ? tool.run(args, context) : awaitForeign(turn, () => tool.run(args, context)));
  } catch (error) {
    if (error instanceof AgentError && error.kind === "storage") throw error;
    [status, closing] = turn.signal.aborted
      ? ["interrupted", wasInterrupted(call.id).output]
      : ["error", messageOf(error)];
  } finally {
    isOver = true;
    clearTimeout(progress);
  }
  const text = typeof closing === "string" ? closing : (JSON.stringify(closing) ?? "");
  if (text) guard.write(/[^\n]$/.test(guard.recent()) ? `\n${text}` : text);
  const { text: output, path: spill } = guard.end();
  const ms = Math.round(performance.now() - started);
  return {
    status,
    output,
    ms,
    spill,
    images: images.length ? images : undefined,
    diff: status === "ok" ? diff : undefined,
  };
}

/** True if new content has the mask where the old had a key. */
function masksAKey(before: Buffer, after: Buffer, secrets: string[]): boolean {
  return after.includes(REDACTED) && secrets.some((secret) => before.includes(secret) && !after.includes(secret));
}
