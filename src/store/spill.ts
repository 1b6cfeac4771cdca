/** A spill file holds an output that was too long for the model. Above a cap, it keeps only the start and the end. */

import { closeSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../core/errors.ts";
import { grouped } from "../core/format.ts";
import { tailBuffer } from "../core/tail-buffer.ts";
import { newId } from "../core/text.ts";
import { createOutputFile } from "./output-folder.ts";

const MB = 1024 * 1024;
export const SPILL_CAP_BYTES = 32 * MB;
const KEPT_TAIL_BYTES = 4 * MB;
const GAP_NOTE_BYTES = 64;

export interface Spill {
  write(chunk: Buffer): void;
  /** The file's path, and whether its middle is missing. Undefined if it could not be written. */
  close(): { path: string; isCapped: boolean } | undefined;
}

/** Starts a spill file. It never throws: with no room on the disk, the output merely goes unsaved. */
export function openSpill(folder: string): Spill {
  const path = join(folder, `${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}-${newId()}.txt`);
  const file = createOutputFile(path);
  const headBytes = SPILL_CAP_BYTES - KEPT_TAIL_BYTES;
  const tail = tailBuffer(KEPT_TAIL_BYTES);
  let total = 0;
  let failed = false;

  function save(bytes: Buffer | string): void {
    try {
      if (file !== undefined && !failed) writeFileSync(file, bytes);
    } catch {
      failed = true;
    }
  }

  return {
    write(chunk) {
      const room = Math.max(0, headBytes - total);
      if (room) save(chunk.subarray(0, room));
      if (chunk.length > room) tail.add(chunk.subarray(room));
      total += chunk.length;
    },
    close() {
      if (file === undefined) return undefined;
      const isCapped = total > SPILL_CAP_BYTES;
      if (isCapped) save(`\n[${grouped(total - SPILL_CAP_BYTES + GAP_NOTE_BYTES)} bytes left out]\n`);
      save(tail.bytes().subarray(isCapped ? GAP_NOTE_BYTES : 0));
      closeSync(file);
      if (failed) attempt(() => rmSync(path));
      return failed ? undefined : { path, isCapped };
    },
  };
}
