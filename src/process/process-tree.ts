/** Finds the processes that belong to a command: its session, its group and its descendants. Most of it needs /proc. */
import { readdirSync, readFileSync } from "node:fs";
import { attempt } from "../core/errors.ts";
import { hasProc, procStat } from "../store/process-info.ts";

/** Empty without /proc. */
export const allPids = (): number[] => (attempt(() => readdirSync("/proc")) ?? []).map(Number).filter(Boolean);

/** True while the leader's process group has a member. */
export const hasGroup = (leader: number): boolean => Boolean(attempt(() => process.kill(-leader, 0)));

/**
 * The live processes of a command's session. While one of `known` lives, no others are looked for.
 * Without /proc, the leader's pid stands for its group.
 */
export function survivorsOf(leader: number, known: number[] = []): number[] {
  if (!hasProc) return hasGroup(leader) ? [leader] : [];
  const isMember = (pid: number): boolean => {
    const stat = procStat(pid);
    return Number(stat?.session) === leader && stat?.state !== "Z";
  };
  const left = known.filter(isMember);
  return left.length ? left : allPids().filter(isMember);
}

/** Oldest first. Not every kernel keeps a list of children, so every process may have to be asked for its parent. */
export function childrenOf(pid: number): number[] {
  const listed = attempt(() => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
  return (
    listed?.split(" ").map(Number).filter(Boolean) ?? allPids().filter((each) => procStat(each)?.parent === `${pid}`)
  );
}

export const descendantsOf = (pid: number): number[] =>
  childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);

/** The pid that a process has inside its own pid namespace. */
export const innerPidOf = (pid: number): number =>
  Number(/^NSpid:.*\t(\d+)$/m.exec(attempt(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "")?.[1]);
