import { Box } from "ink";
import type { ReactNode } from "react";
import { runRows } from "../transcript/run-row.ts";
import { QueuedMessages } from "./QueuedMessages.tsx";
import { Rows } from "./Rows.tsx";
import { RunningCall } from "./RunningCall.tsx";
import { useChat } from "./use-chat.ts";
import { Working } from "./Working.tsx";

/** What the running task is doing. */
export function Activity(): ReactNode {
  const { activity, run, layout } = useChat();
  const calls = activity.calls.slice(-layout.rowsAbove);
  return (
    <>
      <Rows rows={activity.reply.slice(-layout.rowsAbove)} />
      <Box flexDirection="column" marginTop={1}>
        <Rows rows={runRows(layout.canvas, run)} />
        {calls.length ? calls.map((call, place) => <RunningCall key={place} call={call} />) : <Working />}
        <QueuedMessages />
      </Box>
    </>
  );
}
