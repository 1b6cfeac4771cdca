/** Bytes that the log refers to but does not hold: images, and the old content of edited files. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../core/errors.ts";
import { storeFile, syncFolder } from "./files.ts";

/** The name of these bytes as a blob. Crypto is loaded only here, as most turns never need it. */
export const hashOf = (bytes: Uint8Array): string =>
  process.getBuiltinModule("node:crypto").createHash("sha256").update(bytes).digest("hex");

export interface Blobs {
  put(bytes: Uint8Array): string;
  get(name: string): Buffer | undefined;
}

/** Blobs in a folder, each stored once under its hash. */
export const blobsIn = (folder: string): Blobs => ({
  put(bytes) {
    const name = hashOf(bytes);
    if (existsSync(join(folder, name))) return name;
    storeFile(join(folder, name), bytes);
    syncFolder(folder);
    return name;
  },
  get: (name) => (/^[0-9a-f]{64}$/.test(name) ? attempt(() => readFileSync(join(folder, name))) : undefined),
});

/** Blobs that end with the turn, for `--no-history`. */
export function blobsInMemory(): Blobs {
  const blobs: Buffer[] = [];
  return { put: (bytes) => String(blobs.push(Buffer.from(bytes)) - 1), get: (name) => blobs[Number(name)] };
}
