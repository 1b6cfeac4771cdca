import type { TurnResult } from "../core/events.ts";
import { inert } from "../core/text.ts";

/** The calls that a turn waits on, and how to answer. */
export function describePause({ id, calls }: NonNullable<TurnResult["pause"]>): string {
  const lines = calls.map(({ name, arguments: args, reason }) => `  ${name} ${JSON.stringify(args)}\n    ${reason}`);
  const how = id
    ? `Answer with: agent approve ${id}   or: agent deny ${id} --reason TEXT`
    : "With --no-history there is nothing to resume. Run it again with --yes, or allow the call in config.yaml.";
  return inert(["Paused. These calls need approval:", ...lines, how].join("\n"));
}
