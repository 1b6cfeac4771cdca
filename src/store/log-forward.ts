/** Reads a log in the order in which it was written, one line in memory at a time. */
import { closeSync, openSync, readSync } from "node:fs";
import { unlessMissing } from "../core/errors.ts";
import { BLOCK_BYTES, MAX_LINE_BYTES, type Placed, parseLine } from "./log-reader.ts";

/** Small, as a listing wants only the first line of each of many logs. */
const FIRST_READ_BYTES = 512;

/** Yields the entries whose lines start at `from` or later, and before `to`. Damaged lines are passed over. */
export function* entriesForward(path: string, from = 0, to = Number.POSITIVE_INFINITY): Generator<Placed> {
  const file = unlessMissing(() => openSync(path, "r"));
  if (file === undefined) return;
  try {
    let buffer = Buffer.allocUnsafe(FIRST_READ_BYTES);
    for (let offset = from; offset < to; ) {
      const bytes = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset));
      const isLast = bytes.length < buffer.length;
      const whole = isLast ? bytes.length : bytes.lastIndexOf("\n") + 1;
      for (let start = 0; start < whole && offset + start < to; ) {
        const end = bytes.indexOf("\n", start) + 1 || whole;
        const entry = parseLine(bytes.toString("utf8", start, end));
        if (typeof entry === "object") yield { entry, offset: offset + start };
        start = end;
      }
      if (isLast) return;
      // With no whole line in the buffer, it is read again into a larger one, unless the line is too long to be ours.
      offset += whole || (buffer.length >= MAX_LINE_BYTES ? buffer.length : 0);
      if (buffer.length < (whole ? BLOCK_BYTES : MAX_LINE_BYTES)) buffer = Buffer.allocUnsafe(buffer.length * 2);
    }
  } finally {
    closeSync(file);
  }
}
