import { Box, Text } from "ink";
import type { ReactNode } from "react";
import type { RunningCall as Call } from "../state/state.ts";
import { callRow, tailRows } from "../transcript/call-rows.ts";
import { Rows } from "./Rows.tsx";
import { spinnerAt } from "./spinner.ts";
import { useChat } from "./use-chat.ts";

/** A call that has not ended, with the end of its output. */
export function RunningCall({ call }: { call: Call }): ReactNode {
  const { theme, now, layout } = useChat();
  const seconds = Math.max(0, Math.floor((now - call.started) / 1000));
  return (
    <Box flexDirection="column">
      <Text wrap="truncate">{callRow(layout.canvas, call, theme.accent(spinnerAt(now)), `${seconds}s`)}</Text>
      <Rows rows={tailRows(layout.canvas, call.tail)} />
    </Box>
  );
}
