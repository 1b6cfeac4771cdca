import { useStdout } from "ink";
import { useLayoutEffect } from "react";

/** Writes each new object's text once, above the live area. <Static> would wrap the text and hold it for ever. */
export function Scrollback({ finished }: { finished: { text: string } }): null {
  const { write } = useStdout();
  useLayoutEffect(() => {
    if (finished.text) write(finished.text);
  }, [finished, write]);
  return null;
}
