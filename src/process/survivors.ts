import { readdirSync } from "node:fs";
import { attempt } from "../core/errors.ts";
import { hasProc, procStat } from "../store/process-info.ts";

/** True while the leader's process group has a member. */
export const hasGroup = (leader: number): boolean => Boolean(attempt(() => process.kill(-leader, 0)));

/**
 * The live processes of a command's session. While one of `known` lives, no others are looked for.
 * Without /proc, the leader's pid stands for its group.
 */
export function survivorsOf(leader: number, known: number[] = []): number[] {
  if (!hasProc) return hasGroup(leader) ? [leader] : [];
  const isMember = (pid: number): boolean => {
    const stat = procStat(`${pid}`);
    return Number(stat?.session) === leader && stat?.state !== "Z";
  };
  const left = known.filter(isMember);
  return left.length ? left : readdirSync("/proc").map(Number).filter(Boolean).filter(isMember);
}
