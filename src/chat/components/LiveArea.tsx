import { Box, useStdout } from "ink";
import { type ReactNode, useLayoutEffect } from "react";
import type { Frame } from "../frame-rows.ts";
import { Composer } from "./Composer.tsx";
import { Rows } from "./Rows.tsx";

interface Props {
  frame: Frame;
  /** Text for the scrollback. Each new object is written once. */
  finished: { text: string };
}

/**
 * All that is redrawn.
 * Finished text is written above it, and not kept in <Static>, which would wrap it and hold it for ever.
 */
export function LiveArea({ frame, finished }: Props): ReactNode {
  const { write } = useStdout();
  useLayoutEffect(() => {
    if (finished.text) write(finished.text);
  }, [finished, write]);
  return (
    <Box flexDirection="column">
      <Rows rows={frame.above} />
      <Composer frame={frame} />
      <Rows rows={frame.isRoomy ? [...frame.menu, frame.status] : frame.menu} />
    </Box>
  );
}
