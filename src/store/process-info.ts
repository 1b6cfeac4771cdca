/** What the system says of a process: through /proc on Linux, and through ps elsewhere. */

import { readFileSync } from "node:fs";
import { attempt } from "../core/errors.ts";

export const hasProc = process.platform === "linux";

/** What /proc says of a process, if anything. */
export function procStat(
  pid: number | string,
): Record<"state" | "parent" | "group" | "session" | "start", string> | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state = "", parent = "", group = "", session = ""] = fields;
  return { state, parent, group, session, start: fields[19] ?? "" };
}

/** Without /proc: the columns that ps prints for a process. */
export async function askPs(pid: number, ...columns: string[]): Promise<string> {
  const { execa } = await import("execa");
  const options = { reject: false, extendEnv: false, env: { LC_ALL: "C", TZ: "UTC" }, cwd: "/" };
  const { stdout } = await execa(
    "/bin/ps",
    [...columns.flatMap((name) => ["-o", `${name}=`]), "-p", `${pid}`],
    options,
  );
  return stdout?.trim() ?? "";
}
