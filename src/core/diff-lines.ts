/** Reads the unified diff of one file. */

export interface DiffLine {
  /** "note" is anything but a line of the file, and "gap" stands for the lines between two hunks. */
  kind: "added" | "removed" | "same" | "note" | "gap";
  text: string;
  /** In the old file for a removed line, and otherwise in the new. */
  number?: number;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same" };
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;
/** The lines of git's header that only name the file. They are dropped, as the caller shows a title. */
const NAMES_THE_FILE = /^(diff --git|index|---|\+\+\+|(new|deleted) file mode 100644)( |$)/;

/** The lines of a diff. One that it does not understand is kept as a note. */
export function parseDiff(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let next: { old: number; new: number } | undefined;
  for (const line of diff ? diff.replace(/\n$/, "").split("\n") : []) {
    const hunk = HUNK.exec(line);
    const kind = KINDS[line.charAt(0)];
    if (line.startsWith("diff --git ")) next = undefined;
    if (line.startsWith("@@")) {
      if (!hunk) lines.push({ kind: "note", text: line.replace(/^@@ | @@$/g, "") });
      else if (next) lines.push({ kind: "gap", text: "" });
      next = { old: Number(hunk?.[1] ?? 1), new: Number(hunk?.[2] ?? 1) };
    } else if (next && kind) {
      lines.push({ kind, text: line.slice(1).replace(/\r$/, ""), number: kind === "removed" ? next.old : next.new });
      if (kind !== "added") next.old++;
      if (kind !== "removed") next.new++;
    } else if (next || !NAMES_THE_FILE.test(line)) lines.push({ kind: "note", text: line.replace(/^\\ /, "") });
  }
  return lines;
}
