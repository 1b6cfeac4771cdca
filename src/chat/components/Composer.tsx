import { Box, useCursor } from "ink";
import type { ReactNode } from "react";
import type { Frame } from "../frame.ts";
import { Rows } from "./Rows.tsx";

/** The draft between two rules, with the terminal's real cursor in it, which input methods need. */
export function Composer({ input, cursor, hasColour }: Pick<Frame, "input" | "cursor" | "hasColour">): ReactNode {
  useCursor().setCursorPosition(cursor);
  return (
    <Box flexDirection="column" borderStyle="single" borderLeft={false} borderRight={false} borderDimColor={hasColour}>
      <Rows rows={input} />
    </Box>
  );
}
