/** Runs one permitted call, through the overflow guard. */

import { uptimeMs } from "../core/clock.ts";
import type { ImageRef, SeenFile, ToolStatus } from "../core/entries.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import type { AgentEvent, FrontEnd } from "../core/events.ts";
import { wasInterrupted } from "../core/rounds.ts";
import { REDACTED, redact } from "../core/secrets.ts";
import type { Tool, ToolContext } from "../core/tool.ts";
import { hiddenPaths } from "../policy/judge-file.ts";
import type { Policy } from "../policy/verdict.ts";
import type { Blobs } from "../store/blobs.ts";
import { guardOutput } from "../tools/guard.ts";
import type { ValidCall } from "./checked-call.ts";
import { awaitForeign } from "./hooks.ts";
import { diffOf } from "./preview.ts";

/** What is needed of a turn to run one of its calls. */
export interface RunScope
  extends Pick<ToolContext, "folder" | "session" | "signal" | "env" | "recordChange" | "withFileLock" | "seenOf"> {
  secrets: string[];
  policy: Policy;
  blobs: Blobs;
  front: Pick<FrontEnd, "diffs">;
  /** Where output that is too long is saved. */
  outputFolder: string;
  /** How many bytes of one tool's output the model is shown. */
  outputBytes(): number;
  emit(event: AgentEvent): void;
  /** Runs a call inside what the features wrap around it. */
  aroundCall(tool: Tool, run: () => Promise<unknown>): Promise<unknown>;
}

export interface CallOutcome {
  status: ToolStatus;
  output: string;
  ms?: number;
  images?: ImageRef[];
  seen?: SeenFile[];
  diff?: string;
  /** Where its whole output was saved. */
  spill?: string;
}

const PROGRESS_MS = 100;

/** What the call gave. It throws only if our own state cannot be written. */
export async function runCall(scope: RunScope, { call, tool, args, basis }: ValidCall): Promise<CallOutcome> {
  const outputBytes = scope.outputBytes();
  const guard = guardOutput({
    limit: outputBytes,
    folder: scope.outputFolder,
    secrets: scope.secrets,
    favourTail: tool.favourTail,
    isTerminal: tool.isTerminal,
  });
  const images: ImageRef[] = [];
  const seen: SeenFile[] = [];
  const diff = scope.front.diffs ? await diffOf(tool, args, scope.folder) : undefined;
  const started = uptimeMs();
  let progress: NodeJS.Timeout | undefined;
  let isOver = false;
  let isHidden: ToolContext["isHidden"] | undefined;

  const context: ToolContext = {
    folder: scope.folder,
    session: scope.session,
    signal: scope.signal,
    env: scope.env,
    outputBytes,
    secrets: scope.secrets,
    mask: (text) => redact(text, scope.secrets),
    write(output) {
      if (isOver) return;
      guard.write(output);
      progress ??= setTimeout(() => {
        progress = undefined;
        scope.emit({ type: "tool_progress", id: call.id, tail: guard.recent() });
      }, PROGRESS_MS);
    },
    attach: (bytes, mediaType) => images.push({ blob: scope.blobs.put(bytes), media_type: mediaType }),
    withFileLock: scope.withFileLock,
    noteSeen: (file) => void seen.push(file),
    seenOf: scope.seenOf,
    approvedBasis: basis,
    isHidden(path) {
      // Resolving the rules reads the disk, and most tools never ask.
      isHidden ??= hiddenPaths(scope.policy);
      return isHidden(path);
    },
    recordChange(path, before, after) {
      if (before && masksAKey(Buffer.from(before), Buffer.from(after), scope.secrets)) {
        throw new Error(
          `${path} holds a key, which you were shown as ${REDACTED}. Writing that would destroy it. Use edit_file on the text around it.`,
        );
      }
      scope.recordChange(path, before, after);
    },
  };

  let status: ToolStatus = "ok";
  let closing: unknown;
  try {
    closing = await scope.aroundCall(tool, async () =>
      tool.settlesOnAbort ? tool.run(args, context) : awaitForeign(scope, () => tool.run(args, context)),
    );
  } catch (error) {
    if (error instanceof AgentError && error.kind === "storage") throw error;
    [status, closing] = scope.signal.aborted
      ? ["interrupted", wasInterrupted(call.id).output]
      : ["error", messageOf(error)];
  } finally {
    isOver = true;
    clearTimeout(progress);
  }
  const text = typeof closing === "string" ? closing : (JSON.stringify(closing) ?? "");
  const { text: output, path: spill } = guard.end(text);
  const ms = Math.round(uptimeMs() - started);
  return {
    status,
    output,
    ms,
    spill,
    images: images.length ? images : undefined,
    seen: seen.length ? seen : undefined,
    diff: status === "ok" ? diff : undefined,
  };
}

/** True if new content has the mask where the old had a key. */
function masksAKey(before: Buffer, after: Buffer, secrets: string[]): boolean {
  return after.includes(REDACTED) && secrets.some((secret) => before.includes(secret) && !after.includes(secret));
}
