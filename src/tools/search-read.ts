/** Reads many files in turn, with as few system calls and allocations as it can. */
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { redact } from "../core/secrets.ts";
import { decode } from "../core/text.ts";
import type { Wanted } from "./search-scout.ts";
import { sieveFor } from "./search-sieve.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const FIRST_READ_BYTES = 64 * 1024;
const HEAD_BYTES = 1024;

/** A quick test for binary data. It decodes first, because UTF-16 text has zero bytes too. */
function hasZeroCharacter(bytes: Buffer): boolean {
  const zero = bytes.indexOf(0);
  return zero >= 0 && zero < HEAD_BYTES && decode(bytes.subarray(0, HEAD_BYTES)).includes("\0");
}

/**
 * Gives a file's masked text, which is empty if the file is binary or plainly cannot match.
 * Its line ends are LF, because a pattern would see an empty line between CR and LF.
 * It throws for a file that cannot be read or is too large.
 */
export function textReader({ pattern, secrets }: Wanted): (path: string) => string {
  const mayMatch = sieveFor(pattern);
  let buffer = Buffer.allocUnsafe(FIRST_READ_BYTES * 4);

  function readAll(fd: number): Buffer | undefined {
    let size = readSync(fd, buffer, 0, FIRST_READ_BYTES, null);
    const start = buffer.subarray(0, size);
    if (hasZeroCharacter(start)) return undefined;
    // An ordinary file gives less than was asked for only at its end.
    if (size < FIRST_READ_BYTES) return start;
    for (;;) {
      if (size === buffer.length) {
        const needed = Math.max(size, fstatSync(fd).size);
        if (needed > MAX_FILE_BYTES) throw new Error("The file is too large.");
        buffer = Buffer.concat([buffer], needed + FIRST_READ_BYTES);
      }
      const more = readSync(fd, buffer, size, buffer.length - size, null);
      if (!more) return size === start.length ? start : buffer.subarray(0, size);
      size += more;
    }
  }

  function readFile(path: string): Buffer | undefined {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return readAll(fd);
    } finally {
      closeSync(fd);
    }
  }

  return (path) => {
    const bytes = readFile(path);
    return bytes && mayMatch(bytes) ? redact(decode(bytes), secrets).replaceAll("\r\n", "\n") : "";
  };
}
