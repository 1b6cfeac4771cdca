/** The overflow guard: output of any size passes through in flat memory, and the model gets at most its limit. */
import overflow from "../../prompts/notes/overflow.md?raw";
import { formatBytes } from "../core/format.ts";
import { redact } from "../core/secrets.ts";
import { tailBuffer } from "../core/tail-buffer.ts";
import { fill } from "../core/text.ts";
import { shownOutput } from "../process/shown-output.ts";
import { openSpill, SPILL_CAP_BYTES, type Spill } from "../store/spill.ts";

interface GuardOptions {
  limit: number;
  /** The folder in which output over the limit is saved. Without one, it is not saved. */
  folder?: string;
  /** A file in which the caller saves it instead. */
  savedIn?: string;
  secrets: readonly string[];
  favourTail?: boolean;
  /** Keeps only what a terminal would be left showing. */
  isTerminal?: boolean;
}

interface Guarded {
  text: string;
  isCut: boolean;
  path?: string;
}

export interface Guard {
  write(output: Uint8Array | string): void;
  /** The last few lines so far, for showing progress. */
  recent(): string;
  /** `closing` is added on a line of its own. */
  end(closing?: string): Guarded;
}

const RECENT_BYTES = 1024;
const NOTE_BYTES = 200;
const BINARY_SAMPLE_BYTES = 256;

/** Collects one output. Keys are masked before any of it is kept. */
export function guardOutput({ limit, folder, savedIn, secrets, favourTail, isTerminal = false }: GuardOptions): Guard {
  const shown = shownOutput(secrets, isTerminal, keep);
  const start: Buffer[] = [];
  const tail = tailBuffer(limit);
  const recent = tailBuffer(RECENT_BYTES);
  let totalBytes = 0;
  let spill: Spill | undefined;

  function keep(chunk: Buffer): void {
    totalBytes += chunk.length;
    tail.add(chunk);
    recent.add(chunk);
    if (spill) spill.write(chunk);
    else start.push(Buffer.from(chunk));
    if (spill || totalBytes <= limit) return;
    spill = folder === undefined ? { write() {}, close: () => undefined } : openSpill(folder);
    for (const earlier of start) spill.write(earlier);
  }

  return {
    write: (output) => shown.write(Buffer.isBuffer(output) ? output : Buffer.from(output)),
    recent: () => Buffer.concat([recent.bytes(), shown.held()]).subarray(-RECENT_BYTES).toString(),
    end(closing) {
      shown.end();
      if (closing) keep(Buffer.from(redact((recent.bytes().at(-1) ?? 10) === 10 ? closing : `\n${closing}`, secrets)));
      const first = Buffer.concat(start, Math.min(totalBytes, limit));
      if (!spill) return { text: readable(first), isCut: false };
      const file = spill.close();
      const room = Math.max(limit / 2, limit - NOTE_BYTES - ((folder ?? savedIn)?.length ?? 0));
      const tailBytes = Math.floor(room * (favourTail ? 0.75 : 0.35));
      const head = headOf(first, Math.floor(room) - tailBytes);
      const end = tailOf(tail.bytes(), tailBytes);
      const note = fill(overflow, {
        total: totalBytes,
        omitted: totalBytes - head.length - end.length,
        saved: savedNote(savedIn ? { path: savedIn, isCapped: false } : file),
      });
      return {
        text: `${readable(head).replace(/\n$/, "")}\n${note}\n${readable(end)}`,
        isCut: true,
        path: file?.path,
      };
    },
  };
}

/** Tells the model where the whole output was saved. */
function savedNote(file: ReturnType<Spill["close"]>): string {
  if (!file) return "It could not be saved.";
  const what = file.isCapped ? `Its first and last parts (${formatBytes(SPILL_CAP_BYTES)}) are` : "It is";
  return `${what} in ${file.path} for read_file.`;
}

const isMidCharacter = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

/** At most `size` leading bytes, ending at a line's end if one is near and never inside a character. */
export function headOf(bytes: Buffer, size: number): Buffer {
  if (bytes.length <= size) return bytes;
  let end = bytes.lastIndexOf(10, size - 1) + 1;
  if (end < size / 2) for (end = size; end > size - 3 && isMidCharacter(bytes[end]); ) end--;
  return bytes.subarray(0, end);
}

function tailOf(bytes: Buffer, size: number): Buffer {
  const earliest = bytes.length - size;
  let start = bytes.indexOf(10, earliest) + 1;
  if (!start || start > earliest + size / 2)
    for (start = earliest; start < earliest + 3 && isMidCharacter(bytes[start]); ) start++;
  return bytes.subarray(start);
}

/** Bytes as text. Of binary data only the ends are shown, as it would swell several times over in a request. */
function readable(bytes: Buffer): string {
  const text = bytes.toString();
  const unprintable = text.match(/[\0-\x08\x0e-\x1a\ufffd]/g)?.length ?? 0;
  if (unprintable < bytes.length / 4 || bytes.length <= 2 * BINARY_SAMPLE_BYTES) return text;
  const sample = (part: string): string => part.replace(/[\0-\x08\x0e-\x1f\ufffd]/g, ".");
  return `${sample(text.slice(0, BINARY_SAMPLE_BYTES))}[… binary data …]${sample(text.slice(-BINARY_SAMPLE_BYTES))}`;
}
