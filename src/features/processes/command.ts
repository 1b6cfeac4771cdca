import { AgentError } from "../../core/errors.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { findProcess, listOf } from "./describe.ts";

/** `/processes`: lists the session's background processes, or stops one. The model is told of a stop. */
export async function manageProcesses({ runtime, options, front }: Caller, argument: string): Promise<Report> {
  const session = options.session ?? (await runtime.loadConfig({ folder: options.folder })).config.session;
  const processes = runtime.processes.filter((each) => each.session === session);
  const id = /^stop\s+(\S+)$/.exec(argument)?.[1];
  if (!id && argument && argument !== "list") throw new AgentError("usage", "Use /processes, or /processes stop ID.");
  const found = id ? findProcess(processes, id) : undefined;
  if (typeof found === "string") throw new AgentError("usage", found);
  await found?.stop(front.signal);
  const shown = found ? [found] : processes;
  return { data: shown, text: listOf(shown) };
}
