/** write_file and edit_file. Each reads, changes and replaces its file under a lock that all our processes share. */
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import editDescription from "../../prompts/tools/edit_file.md?raw";
import writeDescription from "../../prompts/tools/write_file.md?raw";
import { count, formatBytes } from "../core/format.ts";
import { decode, fill } from "../core/text.ts";
import { defineTool, parameters, type Tool, type ToolContext } from "../core/tool.ts";
import { hashOf } from "../store/blobs.ts";
import { draftOf } from "../store/draft.ts";
import { replaceFile } from "../store/files.ts";
import { toolPath } from "../store/paths.ts";
import { inStyleOf, isOtherEncoding, transcoded } from "./file-style.ts";
import { hasChangedUnseen, versionOf } from "./file-version.ts";
import { sizeOfFile } from "./read-file.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const DIFF_TIMEOUT_MS = 1000;

interface Change {
  after: Buffer;
  report: string;
}

/** The parts that both tools share, given how one makes new content from the old. `isPartial` is for one that keeps the rest. */
function changing<Args extends { path: string }>(
  change: (args: Args, before: Buffer | undefined) => Change,
  isPartial: boolean,
): Pick<Tool<Args>, "effect" | "subject" | "run" | "diff" | "basis"> {
  function apply(args: Args, path: string, context: ToolContext): string {
    context.signal.throwIfAborted();
    const before = currentContent(path);
    const from = versionOf(path, before);
    const { approvedBasis: approved } = context;
    if (approved && (approved.path !== path || approved.version !== from))
      throw outOfDate(args.path, "while the call waited for approval");
    if (!isPartial && hasChangedUnseen(from, context.seenOf(path))) throw outOfDate(args.path, "since you last saw it");
    const { after, report } = change(args, before);
    context.recordChange(path, before, after);
    mkdirSync(dirname(path), { recursive: true });
    // The person's editor takes no lock of ours, and syncing takes long enough for a save to come between.
    const lastCheck = (): void => {
      if (versionOf(path) !== from) throw outOfDate(args.path, "just now");
    };
    replaceFile(path, after, { modeIfNew: 0o666, lastCheck, draft: draftOf(path, hashOf(after)) });
    context.noteSeen({ path, version: versionOf(path, after), from, isPartial: isPartial || undefined });
    return report;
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

interface EditArgs {
  path: string;
  old: string;
  new: string;
  all?: boolean;
}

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

/** Works on one character a byte, so that every byte outside the named text stays, whatever the file's encoding. */
function edit(args: EditArgs, before: Buffer | undefined): Change {
  if (!before) throw new Error(`${args.path} does not exist. Create it with write_file.`);
  if (!args.old) throw new Error("old is empty. Give the text to replace, or use write_file.");
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  const { bytes, restore } = transcoded(before);
  if (/[^\0-\x7f]/.test(args.old + args.new) && isOtherEncoding(bytes)) {
    throw new Error(
      `${args.path} is not UTF-8 (it may be Windows-1252), so old and new can hold only ASCII: anything else would mix two encodings. Edit the text around such characters, or convert the file first with iconv.`,
    );
  }
  const content = bytes.toString("latin1");
  const matches = findIgnoringCr(content, asBytes(args.old));
  if (!matches.length) throw new Error(`old was not found in ${args.path}. Read the file and copy the text exactly.`);
  if (matches.length > 1 && !args.all) {
    throw new Error(
      `old occurs ${matches.length} times in ${args.path}. Include more of the text around it, or set all to true.`,
    );
  }
  if (!args.all && overlapsItself(content, asBytes(args.old)))
    throw new Error(`old occurs in places that overlap in ${args.path}. Include more of the text around it.`);
  if (isOtherEncoding(bytes) && matches.some(([start]) => mayBeInsideCharacter(content, start))) {
    throw new Error(
      `${args.path} is not UTF-8, and old matches what may be half of a character in it. Start old elsewhere, or convert the file first with iconv.`,
    );
  }
  const written = asBytes(args.new);
  const withCrlf = written.replace(/\r?\n/g, "\r\n");
  let after = "";
  let copied = 0;
  let lineEnd = -1;
  for (const [start, end] of matches) {
    if (lineEnd < start) lineEnd = content.indexOf("\n", start) + 1 || content.length;
    const nearestEnd = content[lineEnd - 1] === "\n" ? lineEnd - 1 : content.lastIndexOf("\n");
    after += content.slice(copied, start) + (content[nearestEnd - 1] === "\r" ? withCrlf : written);
    copied = end;
  }
  return {
    after: restore(Buffer.from(after + content.slice(copied), "latin1")),
    report: `Edited ${args.path} (${count(matches.length, "place")}).`,
  };
}

/** For a text that was found once: true if it starts again inside that match. */
function overlapsItself(content: string, text: string): boolean {
  const plain = withLf(content);
  return plain.includes(withLf(text), plain.indexOf(withLf(text)) + 1);
}

/** In Shift JIS, GBK and Big5, the second byte of a character can look like ASCII. */
const mayBeInsideCharacter = (content: string, at: number): boolean =>
  at > 0 && /[\x81-\xfe][@-~]/.test(content.slice(at - 1, at + 1));

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** Where a text occurs in the content, as [start, end), taking CRLF and LF for the same. */
function findIgnoringCr(content: string, text: string): [number, number][] {
  const plain = withLf(content);
  const wanted = withLf(text);
  let removed = 0;
  let nextCr = content.indexOf("\r\n");
  const inContent = (index: number): number => {
    for (; nextCr >= 0 && nextCr - removed < index; nextCr = content.indexOf("\r\n", nextCr + 2)) removed++;
    return index + removed;
  };
  const matches: [number, number][] = [];
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + wanted.length)) {
    matches.push([inContent(at), inContent(at + wanted.length)]);
  }
  return matches;
}
