/** Where a log's conversations begin. For a long log, history.starts notes what has been scanned. It is a hint only. */
import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../core/errors.ts";
import { asNumber } from "../core/json.ts";
import { fingerprint } from "../core/text.ts";
import { PRIVATE_FILE, readJson } from "./files.ts";
import { blocksBackward, entriesIn, type Line, parseLine } from "./log-reader.ts";
import type { SessionFiles } from "./paths.ts";

/** A shorter log is scanned as fast as its hint is read. */
const HINTED_FROM_BYTES = 128 * 1024;
const CHECKED_BYTES = 64 * 1024;
const FRESH_START = /"kind" ?: ?"new"/g;
const MARK_END = Buffer.from('w"');
let shortLog: Buffer | undefined;

/** Whole lines of a log, and the offsets of the fresh starts among them, newest first. */
interface Scanned {
  from: number;
  to: number;
  starts: number[];
}

/**
 * The offsets of the `new` entries, newest first. A call scans about `maxBytes` that no earlier call has, from the end,
 * so the oldest fresh starts of a huge log are found only by later calls.
 */
export function freshStarts({ folder, log }: SessionFiles, size: number, maxBytes: number): number[] {
  if (size < HINTED_FROM_BYTES) return scan(log, 0, size, size).starts;
  const path = join(folder, "history.starts");
  const known = readHint(path, log, size);
  if (known?.from === 0 && known.to === size) return known.starts;
  let all = scan(log, known?.to ?? 0, size, maxBytes);
  if (known && all.from === known.to) {
    const older = scan(log, 0, known.from, maxBytes);
    all = { from: older.from, to: all.to, starts: [...all.starts, ...known.starts, ...older.starts] };
  }
  // Not storeFile, which would bring back the folder of a session that has just been removed.
  attempt(() => writeFileSync(path, JSON.stringify({ ...all, check: checkOf(log, all.to) }), { mode: PRIVATE_FILE }));
  return all.starts;
}

/** A quick test before the pattern. The end of "new" is rare in a log, so searching for that first is fastest. */
const mayHoldFreshStart = (bytes: Buffer): boolean => bytes.includes(MARK_END) && bytes.includes('"new"');

/** The first entry of a short log that has no fresh start. That covers most logs, in a single read. */
export function openingOfShortLog(log: string, size: number): Line["entry"] | undefined {
  if (size >= HINTED_FROM_BYTES) return undefined;
  shortLog ??= Buffer.allocUnsafe(HINTED_FROM_BYTES);
  const file = openSync(log, "r");
  try {
    const bytes = shortLog.subarray(0, readSync(file, shortLog, 0, size, 0));
    return mayHoldFreshStart(bytes) ? undefined : parseLine(bytes.toString("utf8", 0, bytes.indexOf(10) + 1));
  } finally {
    closeSync(file);
  }
}

function scan(log: string, from: number, to: number, maxBytes: number): Scanned {
  const scanned: Scanned = { from: to, to, starts: [] };
  for (const block of blocksBackward(log, { from, to })) {
    // A line that is still being written is scanned again next time.
    if (scanned.from === to) scanned.to = block.offset + block.bytes.lastIndexOf("\n") + 1;
    const found = mayHoldFreshStart(block.bytes) ? entriesIn(block, FRESH_START) : [];
    for (const { entry, offset } of found) if (entry.kind === "new") scanned.starts.push(offset);
    scanned.from = block.offset;
    if (to - block.offset >= maxBytes) break;
  }
  return scanned;
}

/** A fingerprint of the bytes before an offset. It shows whether the log was replaced or edited since the hint was made. */
function checkOf(log: string, to: number): string {
  for (const { bytes, offset } of blocksBackward(log, { to, maxBytes: CHECKED_BYTES }))
    return fingerprint(`${offset} ${bytes.toString("latin1", Math.max(0, bytes.length - 512))}`);
  return "";
}

function readHint(path: string, log: string, size: number): Scanned | undefined {
  const { from, to, starts, check } = readJson(path);
  const isOffset = (value: unknown): value is number =>
    Number.isSafeInteger(value) && asNumber(value) >= 0 && asNumber(value) <= size;
  if (!isOffset(from) || !isOffset(to) || !Array.isArray(starts) || !starts.every(isOffset)) return undefined;
  return check === checkOf(log, to) ? { from, to, starts } : undefined;
}
