/** Turns log entries back into events, so that a front end draws a past turn with the code that draws a live one. */
import { asWritten, attachedNames } from "./as-written.ts";
import type { Entry, ToolCallEntry, UserEntry } from "./entries.ts";
import type { AgentEvent } from "./events.ts";
import { ownCommandIn } from "./own-command.ts";
import { wasInterrupted } from "./rounds.ts";

type ToolResult = Extract<AgentEvent, { type: "tool_result" }>;

/** The events of a live turn, and those that only the log tells of. The log does not say how long a call took. */
export type TranscriptEvent =
  | Exclude<AgentEvent, ToolResult>
  | (Omit<ToolResult, "ms"> & { ms?: number })
  | (({ type: "user_message" } & Pick<UserEntry, "text" | "origin" | "time">) & { agent?: undefined })
  | { type: "fresh_start" | "undone" | "paused"; agent?: undefined };

/** The log has no status for the person's own command, but the output of one that failed ends by saying so. */
function ownCommandEvents({ command, output }: { command: string; output: string }): TranscriptEvent[] {
  const call = { id: "own", name: "shell" };
  const isInterrupted = output.endsWith(wasInterrupted(call.id).output);
  const status = isInterrupted ? "interrupted" : /\[Exit code \d+\]$/.test(output) ? "error" : "ok";
  return [
    { type: "tool_call", ...call, arguments: JSON.stringify({ command }), isByPerson: true },
    { type: "tool_result", ...call, status, output },
  ];
}

function messageEvents(entry: UserEntry): TranscriptEvent[] {
  const message = { type: "user_message", time: entry.time, text: asWritten(entry) } as const;
  const own = ownCommandIn(entry);
  if (own) return [message, ...ownCommandEvents(own)];
  const names = attachedNames(entry).join(", ");
  const notices: TranscriptEvent[] = names ? [{ type: "notice", topic: "input", text: `Attached ${names}` }] : [];
  return [{ ...message, origin: entry.origin }, ...notices];
}

/** A function that is given the entries of a log in order, and gives the events of each. */
export function replayer(): (entry: Entry) => TranscriptEvent[] {
  let open: ToolCallEntry[] = [];
  let isBeat = false;
  return (entry) => {
    // A heartbeat reports through the inbox, so it is shown here only from the point where a person steered it.
    if (entry.kind === "user") [isBeat, open] = [entry.origin === "heartbeat", []];
    if (entry.kind === "new") return [{ type: "fresh_start" }];
    if (entry.kind === "exclude") return entry.reason === "undo" ? [{ type: "undone" }] : [];
    if (entry.kind === "steer") isBeat = false;
    if (isBeat) return [];
    switch (entry.kind) {
      case "user":
        return messageEvents(entry);
      case "steer":
        return [{ type: "steer", text: entry.text }];
      case "reasoning":
        return entry.text ? [{ type: "reasoning_delta", text: entry.text }] : [];
      case "assistant": {
        const { text, phase = "final_answer" } = entry;
        return [
          { type: "text_delta", text, phase },
          { type: "message", text, phase },
        ];
      }
      case "tool_call":
        open.push(entry);
        return [{ type: "tool_call", id: entry.id, name: entry.name, arguments: entry.arguments }];
      case "tool_result": {
        const { id, output, status = "ok" } = entry;
        // Ids may repeat, so a result belongs to the first call that still waits.
        const call = open.find((each) => each.id === id);
        open = open.filter((each) => each !== call);
        return call ? [{ type: "tool_result", id, name: call.name, status, output }] : [];
      }
      case "usage": {
        const { model, input, cached, output, cost, bytes } = entry;
        // An entry without a size does not measure the context, so it must not change what the front end shows.
        return bytes ? [{ type: "usage", model, usage: { input, cached, output, cost } }] : [];
      }
      case "pause":
        return [{ type: "paused" }];
      default:
        return [];
    }
  };
}
