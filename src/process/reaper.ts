/**
 * Makes sure that no child outlives us, even after kill -9.
 *
 * Each child leads a session of its own. A small shell is told which sessions are alive, over a pipe that closes when
 * we end in any way; it then stops them all.
 */
import type { Socket } from "node:net";
import { execa } from "execa";
import { attempt } from "../core/errors.ts";

/** pkill reaches the members of a session that moved to another process group, as `timeout` does. */
const REAP = `trap '' HUP INT TERM
while read -r line; do leaders=$line; done
[ -n "$leaders" ] || exit 0
stop() { for pid in $leaders; do kill -s "$1" -- "-$pid"; pkill "-$1" -s "$pid"; done; }
stop TERM; stop CONT; sleep 1; stop KILL`;
const PRUNE_MS = 5000;
/** For the small programs that we run for ourselves. */
export const HELPER_OPTIONS = {
  reject: false,
  extendEnv: false,
  env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  cwd: "/",
};

function startReaper(): Socket {
  const reaper = execa("/bin/sh", ["-c", REAP], {
    ...HELPER_OPTIONS,
    detached: true,
    stdin: "pipe",
    stdout: "ignore",
    stderr: "ignore",
  });
  reaper.unref();
  return (reaper.stdin as Socket).unref().on("error", () => {});
}

export interface Children {
  /** Watches a child that was started detached. */
  adopt(pid: number): void;
  /** Stops one child and all it started: SIGTERM now, SIGKILL a second later. */
  stop(pid: number): void;
  /** Stops them all. */
  close(): void;
}

/** A set of children that ends with this process. */
export function watchChildren(): Children {
  const leaders = new Set<number>();
  const reaper = startReaper();
  let pruning: NodeJS.Timeout | undefined;

  function tellReaper(): void {
    reaper.write(`${[...leaders].join(" ")}\n`);
    if (leaders.size) pruning ??= setTimeout(prune, PRUNE_MS).unref();
  }

  /** Forgets the sessions that have ended, as their pids may be given out again. */
  async function prune(): Promise<void> {
    for (const pid of [...leaders]) {
      const isAlive =
        attempt(() => process.kill(-pid, 0)) || (await execa("pgrep", ["-s", `${pid}`], HELPER_OPTIONS)).exitCode === 0;
      if (!isAlive) leaders.delete(pid);
    }
    pruning = undefined;
    tellReaper();
  }

  return {
    adopt(pid) {
      leaders.add(pid);
      tellReaper();
    },
    stop(pid) {
      startReaper().end(`${pid}\n`);
    },
    close() {
      clearTimeout(pruning);
      reaper.end();
    },
  };
}
