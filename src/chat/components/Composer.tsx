import { Box, Text, useCursor } from "ink";
import type { ReactNode } from "react";
import { PROMPT_CELLS } from "./layout.ts";
import { Rows } from "./Rows.tsx";
import { useChat, type View } from "./use-chat.ts";

/** A longer rule would be wrapped when the window narrows, and its pieces may go where they cannot be erased. */
const RULE_CELLS = 40;

/** What an empty draft says. */
function invitation({ work, steering, options }: View): string {
  if (steering.length) return "Up takes it back";
  if (!work) return "Ask anything · / commands · @ files · ! shell";
  return work.isTurn && options.history !== false ? "Enter steers this turn · Tab queues" : "Type to queue a message";
}

/**
 * The draft, with the terminal's real cursor in it, which input methods need. There is no rule below it, because
 * terminals disagree on where the cursor ends up when a resize wraps the rows under it.
 */
export function Composer(): ReactNode {
  const view = useChat();
  const { dialog, draft, theme, layout } = view;
  const { input, cursor, isRoomy } = layout;
  const placeholder = dialog?.placeholder ?? invitation(view);
  useCursor().setCursorPosition(cursor);
  return (
    <Box flexDirection="column" marginBottom={Number(isRoomy)}>
      {isRoomy && <Text>{theme.dim("─".repeat(Math.min(RULE_CELLS, layout.width)))}</Text>}
      <Box>
        <Box width={PROMPT_CELLS} flexShrink={0}>
          <Text>{theme.accent("›")}</Text>
        </Box>
        <Box flexDirection="column" flexGrow={1}>
          <Rows rows={(dialog?.field ?? draft).text ? input : [theme.dim(placeholder)]} />
        </Box>
      </Box>
    </Box>
  );
}
