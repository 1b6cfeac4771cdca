/** Composes a turn's message from a prompt, piped input and attached files. */

import { existsSync, rmSync, statSync } from "node:fs";
import { abortable } from "../core/abort.ts";
import { attachment } from "../core/as-written.ts";
import { undecodedNote } from "../core/encoding.ts";
import type { SeenFile, StartedSkill } from "../core/entries.ts";
import { AgentError, attempt, codeOf } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";
import { paragraphs } from "../core/text.ts";
import { removeScratch } from "../store/output-folder.ts";
import { absolutePath, toolPath } from "../store/paths.ts";
import { chunksOf } from "../store/read.ts";
import { realPath } from "../store/real-path.ts";
import { SPILL_CAP_BYTES } from "../store/spill.ts";
import { versionOf } from "../tools/file-version.ts";
import { guardOutput } from "../tools/guard.ts";
import { nearNames } from "../tools/near-names.ts";
import { type InputImage, readContent } from "./input-kinds.ts";
import type { Setup } from "./types.ts";

export interface Question {
  text: string;
  /** Piped input, added after the text. */
  input?: AsyncIterable<Uint8Array>;
  /** Paths of text files, PDFs or images. */
  files?: string[];
  /** Text, PDFs or images that the front end has as bytes, and that may be in no file. */
  contents?: { name: string; bytes: Uint8Array }[];
  skill?: StartedSkill;
}

export interface Composed {
  text: string;
  images: InputImage[];
  /** The attached files, as they were when they were read. */
  seen?: SeenFile[];
  skill?: StartedSkill;
}

const INPUT_BYTES = 256 * 1024;
const MAX_PROMPT_BYTES = 2 * 1024 * 1024;
/** About half of a known window, which leaves room for the prompt and for tool results. */
const INPUT_BYTES_PER_WINDOW_TOKEN = 1.5;

/** Reads all of the input, before any lock is taken. Long input goes through the overflow guard. */
export const compose = (setup: Setup, question: Question): Promise<Composed> =>
  readAll(setup, question).catch((error) => {
    removeScratch(setup.files.output);
    throw error;
  });

async function readAll(setup: Setup, { text, input, files = [], contents = [], skill }: Question): Promise<Composed> {
  if (Buffer.byteLength(text) > MAX_PROMPT_BYTES) {
    throw new AgentError(
      "usage",
      `The prompt is over ${formatBytes(MAX_PROMPT_BYTES)}. Save it in a file and attach that.`,
    );
  }
  const sources = files.map((name) => ({ name, path: checkedPath(name, setup.folder) }));
  const composed: Composed = { text, images: [], skill };
  const add = (more: string): void => {
    composed.text = paragraphs(composed.text, more);
  };
  const attach = async (name: string, chunks: AsyncIterable<Uint8Array>): Promise<void> => {
    const content = await abortable(readInput(setup, name, chunks, composed), setup.signal);
    add(attachment(name, content));
  };
  if (input) add(await abortable(readInput(setup, "The piped input", input, composed), setup.signal));
  for (const { name, path } of sources) {
    const file = attempt(() => ({ path: realPath(path), version: versionOf(path) }));
    if (file) composed.seen = [...(composed.seen ?? []), file];
    await attach(name, chunksOf(path, setup.signal));
  }
  for (const { name, bytes } of contents) await attach(name, inOnePiece(bytes));
  if (!composed.text.trim())
    throw new AgentError("usage", 'There is nothing to ask. Give a prompt, as in agent ask "hello", or pipe one in.');
  return composed;
}

async function* inOnePiece(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  yield bytes;
}

/** The absolute path of a file that can be attached. */
export function checkedPath(name: string, folder: string): string {
  // The real path of a pipe, such as /dev/stdin, cannot be opened.
  const written = absolutePath(name, folder);
  const path = existsSync(written) ? written : toolPath(written, folder);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory())
    throw new AgentError(
      "usage",
      `Cannot attach ${name}: ${stats ? "it is a folder" : "it does not exist"}.${(!stats && nearNames(path)) || " Name a file."}`,
    );
  return path;
}

/** The text of one input. An image joins `composed` instead. */
async function readInput(
  setup: Setup,
  name: string,
  chunks: AsyncIterable<Uint8Array>,
  composed: Composed,
): Promise<string> {
  const limit = Math.floor(
    Math.min(INPUT_BYTES, (setup.endpoint.contextTokens ?? INPUT_BYTES) * INPUT_BYTES_PER_WINDOW_TOKEN),
  );
  const guard = guardOutput({
    limit,
    folder: setup.options.isPreview ? undefined : setup.files.output,
    secrets: setup.secrets,
  });
  let image: InputImage | undefined;
  let size = 0;
  const write = (text: Buffer | string): void => {
    size += Buffer.byteLength(text);
    guard.write(text);
  };
  try {
    image = await readContent(name, chunks, write, setup.signal);
  } catch (error) {
    const { path } = guard.end();
    if (path) rmSync(path, { force: true });
    throw codeOf(error)
      ? new AgentError("usage", `${name} cannot be read (${codeOf(error)}). Check its permissions.`)
      : error;
  }
  if (image) {
    composed.images.push(image);
    return "(an image)";
  }
  const { text, isCut, path } = guard.end();
  if (isCut) setup.notify("input", cutNotice(name, size, path));
  const note = undecodedNote(name, text);
  if (note) setup.notify("input", note);
  return text
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd();
}

function cutNotice(name: string, size: number, savedAt: string | undefined): string {
  const saved = size > SPILL_CAP_BYTES ? `${formatBytes(SPILL_CAP_BYTES)} of it` : "the rest";
  const more = savedAt ? `, and can read ${saved} in ${savedAt}` : " only";
  return `${name} has ${formatBytes(size)}. The model gets its start and end${more}.`;
}
