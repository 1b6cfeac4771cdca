import type { AgentEvent, FrontEnd } from "../../core/events.ts";
import { addToInbox, newItem, type Sender } from "./inbox-file.ts";
import type { TaskContext } from "./task.ts";

/** The front end of a background turn. It approves nothing, and a memory write goes to the inbox at once. */
export function unattended(
  { runtime, signal, log }: TaskContext,
  sender: Sender,
  onStart: (turn: string) => void,
): FrontEnd {
  function onEvent(event: AgentEvent): void {
    if (event.type === "turn_start" && !event.agent) {
      onStart(event.turn);
      log(`${sender.source}: started in the session ${sender.session}`);
    }
    if (event.type !== "notice") return;
    log(`${sender.source}: ${event.text}`);
    if (event.topic === "memory") addToInbox(runtime.paths.state, newItem(sender, "note", event.text));
  }
  return { signal, onEvent };
}
