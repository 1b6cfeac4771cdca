/** Gathers the writes of one frame into one synchronised write, so that the terminal never shows half of it. */
import { PassThrough } from "node:stream";

const SYNCHRONISED = /\x1b\[\?2026[hl]/g;
/** Ink ends a frame by moving up from below its last row to the cursor's row, and showing the cursor. */
const RETURN_TO_CURSOR = /\x1b\[(\d+)A\x1b\[(\d+)G\x1b\[\?25h$/;
const NARROWEST_WINDOW = 20;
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
  const [, rowsUp, column] = RETURN_TO_CURSOR.exec(frame) ?? [];
  if (!rowsUp) return frame;
  // A cursor near the start of its row, as before a placeholder, belongs on the first piece of that row.
  const clipsOwnRow = Number(column) <= NARROWEST_WINDOW;
  const rows = frame.split("\n");
  const below = rows.splice(-Number(rowsUp) - Number(clipsOwnRow));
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
