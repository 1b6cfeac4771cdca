import type { ReactNode } from "react";
import { inert, oneLine } from "../../core/text.ts";
import { MOST_QUEUED_ROWS } from "./layout.ts";
import { Rows } from "./Rows.tsx";
import { useChat } from "./use-chat.ts";

/** The messages that wait for the running task. */
export function QueuedMessages(): ReactNode {
  const { queue, theme } = useChat();
  const rows = queue.slice(0, MOST_QUEUED_ROWS).map(({ typed }) => `queued: ${inert(oneLine(typed, 200))}`);
  const more = queue.length - rows.length;
  return <Rows rows={[...rows, ...(more ? [`and ${more} more`] : [])].map(theme.dim)} />;
}
