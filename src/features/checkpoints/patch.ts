/** One file's change as a patch: written in the format of `git diff`, or applied to another text. */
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

/** Makes the change from `before` to `after` in another text; undefined unless each hunk fits in exactly one place. */
export function carryOver(before: string, after: string, text: string): string | undefined {
  let result = `\n${text}`;
  for (const { lines } of structuredPatch("", "", before, after, "", "", { context: 1 }).hunks) {
    const side = (marks: string): string =>
      lines.reduce(
        (whole, line, index) =>
          marks.includes(line.charAt(0))
            ? whole + line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n")
            : whole,
        "\n",
      );
    const old = side(" -");
    if (!result.includes(old) || result.indexOf(old) !== result.lastIndexOf(old)) return undefined;
    result = result.replace(old, () => side(" +"));
  }
  return result.slice(1);
}
