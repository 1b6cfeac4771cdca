/**
 * Makes sure that no child outlives us, even after kill -9.
 *
 * Each child runs in its own process session. The reaper, a small shell script, is told over a pipe which sessions are
 * alive. That pipe closes however this process ends, and the reaper then kills them all.
 */
import type { Socket } from "node:net";
import { hasProc, procStat } from "../store/process-info.ts";
import { startWatchdog } from "../store/watchdog.ts";
import { allPids, hasGroup } from "./process-tree.ts";

/**
 * Lists the process groups in the leaders' sessions. A slim container has no ps, so the shell reads /proc itself.
 * It reads one byte at a time, which is slow, so grep first picks the files that name a leader, if there is a grep.
 */
const GROUPS_FROM_PROC = `set --; for leader in $leaders; do set -- "$@" -e " $leader "; done
files=$(grep -lF "$@" /proc/[0-9]*/stat) || [ $? -le 2 ] || files='/proc/[0-9]*/stat'
for file in $files; do
  stat=; while read -r part; do stat=$part; done <"$file"
  set -- \${stat##*) }
  case " $leaders " in *" \${4:-none} "*) echo "$3";; esac
done`;
/**
 * Nothing on macOS lists a session, so this follows parents down from the groups that are known.
 * The state "s" marks a process that began a session of its own.
 */
const GROUPS_FROM_PS = `ps -A -o pid= -o ppid= -o pgid= -o stat= | awk -v known="$(echo $leaders $groups)" '
  { parent[$1] = $2; group[$1] = $3; state[$1] = $4 }
  END {
    split(known, list); for (each in list) ours[list[each]] = 1
    do {
      grew = 0
      for (pid in parent)
        if (!(group[pid] in ours) && state[pid] !~ /s/ && (parent[pid] in group) && (group[parent[pid]] in ours))
          ours[group[pid]] = grew = 1
    } while (grew)
    for (pid in group) if (group[pid] in ours) print group[pid]
  }'`;

/** A command may move to another process group, as `timeout` does. Those are found first, while parents still live. */
export const reaperScript = (useProc: boolean): string => `trap '' HUP INT TERM
groups=; leaders=; alive=
while read -r line; do leaders=$line; done
[ -n "$leaders" ] || exit 0
find_groups() {
${useProc ? GROUPS_FROM_PROC : GROUPS_FROM_PS}
}
stop() {
  sent=
  for group in $leaders $groups; do
    case "$sent " in *" $group "*) ;; *) sent="$sent $group"; kill -s "$1" -- "-$group" && alive=1;; esac
  done
}
groups=$(find_groups); stop TERM; stop CONT
[ -n "$alive" ] || exit 0
sleep 1
groups=$(find_groups); stop KILL`;
const PRUNE_MS = 5000;

const startReaper = (): Socket => startWatchdog(reaperScript(hasProc));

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
  function prune(): void {
    const sessions = new Set(allPids().map((pid) => Number(procStat(pid)?.session)));
    for (const pid of leaders) if (!sessions.has(pid) && !hasGroup(pid)) leaders.delete(pid);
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
