/** write_file and edit_file. Each reads, changes and replaces its file under a lock that all our processes share. */
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import editDescription from "../../prompts/tools/edit_file.md?raw";
import writeDescription from "../../prompts/tools/write_file.md?raw";
import { count, formatBytes } from "../core/format.ts";
import { decode, fill } from "../core/text.ts";
import { defineTool, parameters, type Tool, type ToolContext } from "../core/tool.ts";
import { hashOf } from "../store/blobs.ts";
import { draftOf } from "../store/draft.ts";
import { replaceFile } from "../store/files.ts";
import { lookAlikeSpelling, toolPath } from "../store/paths.ts";
import { type Change, type EditArgs, edit } from "./edit.ts";
import { inStyleOf, transcoded } from "./file-style.ts";
import { hasChangedUnseen, versionOf } from "./file-version.ts";
import { sizeOfFile } from "./ordinary-file.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const DIFF_TIMEOUT_MS = 1000;

/**
 * The parts that both tools share. `change` makes the new content from the old.
 * `isPartial` is for a tool that changes only a part of the file, and so cannot overwrite what the model has not seen.
 */
function changing<Args extends { path: string }>(
  change: (args: Args, before: Buffer | undefined, mask?: ToolContext["mask"]) => Change,
  isPartial: boolean,
): Pick<Tool<Args>, "effect" | "subject" | "run" | "diff" | "basis"> {
  function apply(args: Args, path: string, context: ToolContext): string {
    context.signal.throwIfAborted();
    const before = currentContent(path);
    const from = versionOf(path, before);
    const { approvedBasis: approved } = context;
    if (approved && (approved.path !== path || approved.version !== from))
      throw outOfDate(args.path, "while the call waited for approval");
    const spelling = isPartial ? undefined : lookAlikeSpelling(args.path, context.folder);
    if (before && spelling && ![...context.seenOf(path)].some((seen) => seen.spelling === spelling))
      throw new Error(
        `A file whose name only looks like ${args.path} exists, so nothing was written. To replace it, read it under this name first. Otherwise choose another name.`,
      );
    if (!isPartial && hasChangedUnseen(from, context.seenOf(path))) throw outOfDate(args.path, "since you last saw it");
    const { after, report } = change(args, before, context.mask);
    const note = before ? hardLinkNote(path) : "";
    context.recordChange(path, before, after);
    mkdirSync(dirname(path), { recursive: true });
    // The person's editor takes no lock of ours, and syncing takes long enough for a save to come between.
    const lastCheck = (): void => {
      if (versionOf(path) !== from) throw outOfDate(args.path, "just now");
    };
    replaceFile(path, after, { modeIfNew: 0o666, lastCheck, draft: draftOf(path, hashOf(after)) });
    context.noteSeen({ path, version: versionOf(path, after), from, isPartial: isPartial || undefined, spelling });
    return report + note;
  }
  return {
    effect: "write",
    subject: ({ path }) => ({ path }),
    run(args, context) {
      const path = toolPath(args.path, context.folder);
      return context.withFileLock(path, () => apply(args, path, context));
    },
    async diff(args, folder) {
      const before = currentContent(toolPath(args.path, folder));
      const asText = (bytes: Buffer): string => decode(transcoded(bytes).bytes);
      return unifiedDiff(before ? asText(before) : "", asText(change(args, before).after));
    },
    basis(args, folder) {
      const path = toolPath(args.path, folder);
      return { path, version: versionOf(path) };
    },
  };
}

/**
 * Replacing a file gives the new content to this one name. Writing in place would reach its other names too, but a
 * crash would leave half a file, and those names may lie in a backup or a package store that no rule has allowed.
 */
function hardLinkNote(path: string): string {
  const others = statSync(path).nlink - 1;
  return others > 0
    ? ` It had ${count(others, "other hard link")}, where the old content stays. Tell the user, who may want to link them again.`
    : "";
}

const outOfDate = (path: string, when: string): Error =>
  new Error(`${path} was changed ${when}, so nothing was written. Read it again, and keep that change.`);

function currentContent(path: string): Buffer | undefined {
  if (!existsSync(path)) return undefined;
  if (sizeOfFile(path) > MAX_FILE_BYTES)
    throw new Error(`${path} is over ${formatBytes(MAX_FILE_BYTES)}. Use a shell command on it.`);
  return readFileSync(path);
}

async function unifiedDiff(before: string, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return `@@ the whole file is replaced @@\n${after.replace(/^/gm, "+")}`;
  const hunks = patch.hunks.map((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    hunk.lines,
  ]);
  return hunks.flat(2).join("\n").replace(/\r$/gm, "");
}

/** Creates or replaces a file, and the folders above it. */
export const writeFile = defineTool<{ path: string; content: string }>({
  name: "write_file",
  description: fill(writeDescription),
  parameters: parameters({ path: { type: "string" }, content: { type: "string" } }, "path", "content"),
  ...changing(({ path, content }, before) => {
    if (path.endsWith("/")) throw new Error(`${path} names a folder. Name a file; its folders are made for it.`);
    const { after, remark } = before ? inStyleOf(before, content, path) : { after: Buffer.from(content), remark: "" };
    return { after, report: `${before ? "Overwrote" : "Created"} ${path} (${formatBytes(after.length)}).${remark}` };
  }, false),
});

/** Replaces the named text, and no other byte. */
export const editFile = defineTool<EditArgs>({
  name: "edit_file",
  description: fill(editDescription),
  parameters: parameters(
    { path: { type: "string" }, old: { type: "string" }, new: { type: "string" }, all: { type: "boolean" } },
    "path",
    "old",
    "new",
  ),
  ...changing(edit, true),
});
