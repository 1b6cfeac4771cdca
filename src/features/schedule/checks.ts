/** Checks on what background turns depend on, for `watch` before it starts and for `doctor`. */

import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Config, HeartbeatConfig } from "../../config/schema.ts";
import { AgentError, attempt } from "../../core/errors.ts";
import { localTime } from "../../core/format.ts";
import { isInWorkingFolder } from "../../policy/places.ts";
import { checkName } from "../../store/paths.ts";
import { realPath } from "../../store/real-path.ts";
import type { Runtime } from "../../turn/types.ts";
import { beatFile, beatFolder, nextBeat, readBeatState } from "./beat-times.ts";
import { besideConfig } from "./configured-command.ts";

/** Says when the next beat is due. Throws if it could not run. */
export async function checkHeartbeat(runtime: Runtime, heartbeat: HeartbeatConfig): Promise<string> {
  const folder = beatFolder(heartbeat, runtime);
  if (!attempt(() => statSync(folder).isDirectory()))
    throw new AgentError("usage", `heartbeat.folder, ${folder}, is not a folder. Create it, or name another.`);
  if (heartbeat.memory) checkName(heartbeat.memory, "a memory scope");
  if (heartbeat.precheck) checkProgram(runtime, heartbeat.precheck, "heartbeat.precheck");
  const next = await nextBeat(heartbeat, readBeatState(beatFile(runtime.paths.state, heartbeat)));
  const real = realPath(folder);
  const isTooWide = !isInWorkingFolder(real, { folder: real, home: realPath(runtime.paths.home) });
  const remark = isTooWide ? ", which is too wide for beats to read files in (set heartbeat.folder)" : "";
  return `the next beat is due ${next > Date.now() ? `at ${localTime(next)}` : "now"}, in ${folder}${remark}`;
}

/** Says where items go, without sending one. Throws if a channel could not work. */
export function checkDelivery(runtime: Runtime, { command, webhook }: Config["delivery"]): string {
  if (command) checkProgram(runtime, command, "delivery.command");
  const url = attempt(() => new URL(webhook ?? ""));
  if (webhook && !/^https?:$/.test(url?.protocol ?? ""))
    throw new AgentError("usage", "delivery.webhook is not a URL. Write it like https://example.com/hook.");
  return `to ${["the inbox", command && "a command", url?.host].filter(Boolean).join(" and ")}`;
}

/** A shell line may start with anything, so only a list of arguments can be checked without running it. */
function checkProgram({ env, paths }: Runtime, command: string | string[], key: string): void {
  if (typeof command === "string") return;
  const [program = ""] = besideConfig(command, paths);
  const candidates = program.includes("/")
    ? [program]
    : (env.PATH ?? "").split(delimiter).map((folder) => join(folder, program));
  if (candidates.some((path) => attempt(() => accessSync(path, constants.X_OK) ?? true))) return;
  throw new AgentError("usage", `${key} names ${program}, which cannot be run. Install it, or give its full path.`);
}
