import { Box, useCursor } from "ink";
import type { ReactNode } from "react";
import type { Frame } from "../frame.ts";
import { Rows } from "./Rows.tsx";

/**
 * The draft, with the terminal's real cursor in it, which input methods need. There is no rule below it, because
 * terminals disagree on where the cursor ends up when a resize wraps the rows under it.
 */
export function Composer({ input, cursor, hasColour }: Pick<Frame, "input" | "cursor" | "hasColour">): ReactNode {
  useCursor().setCursorPosition(cursor);
  return (
    <Box
      flexDirection="column"
      borderStyle="single"
      borderBottom={false}
      marginBottom={1}
      borderLeft={false}
      borderRight={false}
      borderDimColor={hasColour}
    >
      <Rows rows={input} />
    </Box>
  );
}
