import { Box, useCursor } from "ink";
import type { ReactNode } from "react";
import type { Frame } from "../frame-rows.ts";
import { Rows } from "./Rows.tsx";

/**
 * The draft, with the terminal's real cursor in it, which input methods need. There is no rule below it, because
 * terminals disagree on where the cursor ends up when a resize wraps the rows under it.
 */
export function Composer({ frame: { input, cursor, hasColour, isRoomy } }: { frame: Frame }): ReactNode {
  useCursor().setCursorPosition(cursor);
  return (
    <Box
      flexDirection="column"
      borderStyle="single"
      borderTop={isRoomy}
      borderBottom={false}
      marginBottom={Number(isRoomy)}
      borderLeft={false}
      borderRight={false}
      borderDimColor={hasColour}
    >
      <Rows rows={input} />
    </Box>
  );
}
