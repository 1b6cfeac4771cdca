/** Appending to files of JSON lines. */
import { closeSync, fdatasyncSync, fstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, storing } from "./files.ts";

/** Appends JSON lines to an open file in one write. After a torn last line, they start on a fresh one. */
export function appendLines(file: number, values: readonly object[]): void {
  const { size } = fstatSync(file);
  const last = Buffer.from("\n");
  if (size) readSync(file, last, 0, 1, size - 1);
  writeFileSync(file, (last[0] === 10 ? "" : "\n") + values.map((value) => `${JSON.stringify(value)}\n`).join(""));
}

/** Appends one JSON line to a file that has no lock. Being a single appending write, it cannot mix with another. */
export function appendToFile(path: string, value: object, sync = false): void {
  storing(path, () => {
    makePrivateFolder(dirname(path));
    const file = openSync(path, "a+", PRIVATE_FILE);
    try {
      appendLines(file, [value]);
      if (sync) fdatasyncSync(file);
    } finally {
      closeSync(file);
    }
  });
}
