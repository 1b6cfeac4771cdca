/** Follows a command in the background: collects its output, and notices its end. */
import { setTimeout as delay } from "node:timers/promises";
import { abortable, after, deferred } from "../../core/abort.ts";
import { clip, newId } from "../../core/text.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { BackgroundProcess } from "../../process/background.ts";
import type { Started } from "../../process/command.ts";
import { survivorsOf } from "../../process/process-tree.ts";
import { shownOutput } from "../../process/shown-output.ts";
import { type Guard, guardOutput } from "../../tools/guard.ts";
import { openOutputFile } from "./output-file.ts";

const REFRESH_MS = 100;
const POLL_MS = 200;
/** A process that ignores SIGTERM is killed after a second. */
const STOP_WAIT_MS = 5000;
/** Room for the line that follows the output in a result. */
const STATUS_BYTES = 200;

interface Origin {
  owner: string;
  outputFolder: string;
  command: string;
  /** Default: it runs for as long as the agent does. */
  timeoutSeconds?: number;
  isCutOff: boolean;
}

/** Takes over a started command's output. Nothing here keeps the agent from exiting. */
export function follow(
  started: Started,
  { owner, outputFolder, command, timeoutSeconds, isCutOff }: Origin,
  { session, secrets, mask, outputBytes }: ToolContext,
): BackgroundProcess {
  const id = newId();
  const ended = deferred<void>();
  let file = openOutputFile(outputFolder, id);
  const path = file?.path;
  const limit = Math.max(outputBytes - STATUS_BYTES, Math.ceil(outputBytes / 2));
  let unread: Guard | undefined;
  let refresh: NodeJS.Timeout | undefined;
  let stopped: string | undefined;

  function stopAs(ending: string): void {
    stopped ??= ending;
    started.stop();
  }
  const deadline = timeoutSeconds
    ? after(timeoutSeconds * 1000, () => stopAs(`timed out after ${timeoutSeconds} s and was stopped`)).unref()
    : undefined;

  const output = shownOutput(secrets, true, (chunk) => {
    if (!chunk.length) return;
    file?.append(chunk);
    unread ??= guardOutput({ limit, secrets: [], favourTail: true, savedIn: path });
    unread.write(chunk);
  });

  async function wait(ms: number, signal: AbortSignal): Promise<void> {
    const timeUp = deferred<void>();
    const timer = after(ms, timeUp.resolve);
    await abortable(Promise.race([ended.promise, timeUp.promise]), signal).finally(() => clearTimeout(timer));
  }

  const followed: BackgroundProcess = {
    id,
    session,
    owner,
    path,
    command: clip(mask(command).replace(/[\s\p{Cc}]+/gu, " "), 80),
    startedAt: performance.now(),
    pids: survivorsOf(started.pid, [started.pid]),
    isCutOff,
    ended: ended.promise,
    isReported: false,
    read() {
      started.drain();
      output.settle();
      const text = unread?.end().text ?? "";
      unread = undefined;
      return text;
    },
    wait,
    async stop(signal) {
      if (followed.ending) return;
      stopAs("was stopped");
      await wait(STOP_WAIT_MS, signal);
    },
  };

  async function watch(): Promise<void> {
    let ending = `exited with code ${await started.exited}`;
    for (let pids = await started.survivors(); pids.length; pids = survivorsOf(started.pid, pids)) {
      followed.pids = pids;
      // Only a parent learns an exit code, and the shell has gone.
      ending = "ended (a job started with & has no exit code)";
      await delay(POLL_MS, undefined, { ref: false });
    }
    started.finish();
    clearTimeout(refresh);
    clearTimeout(deadline);
    output.end();
    file?.close();
    file = undefined;
    followed.ending = stopped ?? ending;
    ended.resolve();
  }

  started.detach((chunk) => {
    output.write(chunk);
    refresh ??= setTimeout(() => {
      refresh = undefined;
      file?.endWith(output.held());
    }, REFRESH_MS).unref();
  });
  void watch();
  return followed;
}
