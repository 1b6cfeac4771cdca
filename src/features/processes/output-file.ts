/** The file that follows a background process's output. */
import { closeSync, ftruncateSync, writeSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../core/errors.ts";
import { tailBuffer } from "../../core/tail-buffer.ts";
import { createOutputFile } from "../../store/output-folder.ts";
import { SPILL_CAP_BYTES } from "../../store/spill.ts";

const KEPT_AT_CAP_BYTES = 1024 * 1024;
const GAP = Buffer.from("[Earlier output is left out.]\n");

interface OutputFile {
  path: string;
  append(chunk: Buffer): void;
  /** Ends the file with rows that may still be redrawn. The next write replaces them. */
  endWith(rows: Buffer): void;
  close(): void;
}

/** At its cap, the file starts again from its newest part. With no room on the disk, output merely goes unsaved. */
export function openOutputFile(folder: string, id: string): OutputFile | undefined {
  const path = join(folder, `process-${id}.txt`);
  const file = createOutputFile(path);
  if (file === undefined) return undefined;
  const newest = tailBuffer(KEPT_AT_CAP_BYTES);
  let size = 0;
  const put = (bytes: Buffer): number => attempt(() => writeSync(file, bytes, 0, bytes.length, size)) ?? 0;
  const endWith = (rows: Buffer): void => attempt(() => ftruncateSync(file, size + put(rows)));
  return {
    path,
    append(chunk) {
      if (size + chunk.length > SPILL_CAP_BYTES - KEPT_AT_CAP_BYTES) {
        size = 0;
        endWith(GAP);
        size = put(Buffer.concat([GAP, newest.bytes()]));
      }
      newest.add(chunk);
      size += put(chunk);
    },
    endWith,
    close() {
      endWith(Buffer.alloc(0));
      closeSync(file);
    },
  };
}
