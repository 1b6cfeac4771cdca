import type { ReactNode } from "react";
import { inert, oneLine } from "../../core/text.ts";
import { MOST_QUEUED_ROWS } from "./layout.ts";
import { Rows } from "./Rows.tsx";
import { useChat } from "./use-chat.ts";

/** The messages that wait: for the running turn's next step, and for its end. */
export function QueuedMessages(): ReactNode {
  const { steering, queue, theme } = useChat();
  const all = [
    ...steering.map(({ task }) => `steering: ${task.typed}`),
    ...queue.map(({ typed }) => `queued: ${typed}`),
  ];
  const rows = all.slice(0, MOST_QUEUED_ROWS).map((row) => inert(oneLine(row, 200)));
  const more = all.length - rows.length;
  return <Rows rows={[...rows, ...(more ? [`and ${more} more`] : [])].map(theme.dim)} />;
}
