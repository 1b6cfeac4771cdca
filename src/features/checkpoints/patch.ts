/** Writes one file's change in the format of `git diff`. */
import { structuredPatch } from "diff";
import { isLink } from "./file-state.ts";

interface Side {
  text: string;
  mode?: number;
}

const gitMode = ({ mode = 0 }: Side): string => (isLink(mode) ? "120000" : mode & 0o100 ? "100755" : "100644");

/** A name as git writes it. */
export function quoted(name: string): string {
  const escaped = name.replace(/[\p{Cc}"\\]/gu, (character) =>
    [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(""),
  );
  return escaped === name ? name : `"${escaped}"`;
}

/** The patch from one side to the other, where a missing side is no file; "" if git would see no difference. */
export function gitPatch(name: string, before?: Side, after?: Side): string {
  if (before && after && isLink(before.mode) !== isLink(after.mode))
    return gitPatch(name, before) + gitPatch(name, undefined, after);
  const [a, b] = [quoted(`a/${name}`), quoted(`b/${name}`)];
  const lines: string[] = [];
  if (before && !after) lines.push(`deleted file mode ${gitMode(before)}`);
  if (after && !before) lines.push(`new file mode ${gitMode(after)}`);
  if (before && after && gitMode(before) !== gitMode(after))
    lines.push(`old mode ${gitMode(before)}`, `new mode ${gitMode(after)}`);
  const { hunks } = structuredPatch("", "", before?.text ?? "", after?.text ?? "", "", "", { context: 3 });
  if (hunks.length) lines.push(`--- ${before ? a : "/dev/null"}`, `+++ ${after ? b : "/dev/null"}`);
  const range = (start: number, count: number): string => `${count ? start : start - 1},${count}`;
  for (const hunk of hunks)
    lines.push(
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      hunk.lines.join("\n"),
    );
  return lines.length ? `diff --git ${a} ${b}\n${lines.join("\n")}\n` : "";
}
