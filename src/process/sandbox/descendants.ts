import { readdirSync, readFileSync } from "node:fs";
import { attempt } from "../../core/errors.ts";

export const statusField = (pid: number, name: string): string | undefined =>
  new RegExp(`^${name}:\\s*(.*)`, "m").exec(attempt(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "")?.[1];

/** Oldest first. Not every kernel has a list of children, and none is known without /proc. */
export function childrenOf(pid: number): number[] {
  const listed = attempt(() => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
  if (listed !== undefined) return listed.split(" ").map(Number).filter(Boolean);
  const all = attempt(() => readdirSync("/proc").map(Number).filter(Boolean)) ?? [];
  return all.filter((each) => statusField(each, "PPid") === `${pid}`);
}

export const descendantsOf = (pid: number): number[] =>
  childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
