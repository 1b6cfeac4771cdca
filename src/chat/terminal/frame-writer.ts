/** Gathers the writes of one frame into one synchronised write, so that the terminal never shows half of it. */
import { PassThrough } from "node:stream";

const SYNCHRONISED = /\x1b\[\?2026[hl]/g;
/** Ink ends a frame by moving up from below its last row to the cursor's row, and showing the cursor. */
const RETURN_TO_CURSOR = /\x1b\[(\d+)A\x1b\[\d+G\x1b\[\?25h$/;
const [WRAPPING_OFF, WRAPPING_ON] = ["\x1b[?7l", "\x1b[?7h"];

interface FrameWriter {
  /** What Ink writes to. */
  stream: NodeJS.WriteStream;
  write(text: string): void;
  flush(): void;
  /** Forgets what has not been flushed. */
  drop(): void;
}

/**
 * Keeps the terminal from wrapping the rows below the cursor. The window may have narrowed since the frame was laid
 * out, and each wrapped row would leave the cursor one row too low, so that the next frame would not erase all of this one.
 */
function clippedBelowCursor(frame: string): string {
  const rowsUp = Number(RETURN_TO_CURSOR.exec(frame)?.[1] ?? 0);
  if (!rowsUp) return frame;
  const rows = frame.split("\n");
  const below = rows.splice(-rowsUp);
  return rows.length ? `${rows.join("\n")}\n${WRAPPING_OFF}${below.join("\n")}${WRAPPING_ON}` : frame;
}

export function frameWriter(stdout: NodeJS.WriteStream, width: () => number, height: () => number): FrameWriter {
  let pending = "";

  function flush(): void {
    if (pending) stdout.write(`\x1b[?2026h${pending.replace(SYNCHRONISED, "")}\x1b[?2026l`);
    pending = "";
  }

  function write(text: string): boolean {
    if (!pending) queueMicrotask(flush);
    pending += text;
    return true;
  }

  const stream = Object.defineProperties(new PassThrough(), {
    isTTY: { value: true },
    columns: { get: width },
    rows: { get: height },
    write: { value: (text: string) => write(clippedBelowCursor(text)) },
  }) as unknown as NodeJS.WriteStream;
  const drop = (): void => {
    pending = "";
  };
  return { stream, write, flush, drop };
}
