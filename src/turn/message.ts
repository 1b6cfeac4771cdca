/** Makes the `user` entry of a turn from a prompt, piped input and attached files. */

import { rmSync, statSync } from "node:fs";
import { abortable } from "../core/abort.ts";
import { LOG_VERSION, type SeenFile, type UserEntry } from "../core/entries.ts";
import { AgentError, attempt, codeOf } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";
import { paragraphs } from "../core/text.ts";
import { absolutePath } from "../store/paths.ts";
import { chunksOf } from "../store/read.ts";
import { realPath } from "../store/real-path.ts";
import { removeScratch, SPILL_CAP_BYTES } from "../store/spill.ts";
import { versionOf } from "../tools/file-version.ts";
import { guardOutput } from "../tools/guard.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../tools/images.ts";
import type { Setup } from "./types.ts";

export interface Question {
  text: string;
  /** Piped input, added after the text. */
  input?: AsyncIterable<Uint8Array>;
  /** Paths of text files or images. */
  files?: string[];
}

export interface Composed {
  text: string;
  images: { bytes: Buffer; mediaType: string }[];
  /** The attached files, as they were when they were read. */
  seen?: SeenFile[];
}

const INPUT_BYTES = 256 * 1024;
/** Input that goes on past this is taken to be endless. */
const MAX_INPUT_BYTES = 1024 * 1024 * 1024;
const MAX_PROMPT_BYTES = 2 * 1024 * 1024;
/** About half of a known window, which leaves room for the prompt and for tool results. */
const INPUT_BYTES_PER_WINDOW_TOKEN = 1.5;

/** Reads all of the input, before any lock is taken. Long input goes through the overflow guard. */
export const compose = (setup: Setup, question: Question): Promise<Composed> =>
  readAll(setup, question).catch((error) => {
    removeScratch(setup.files.output);
    throw error;
  });

async function readAll(setup: Setup, { text, input, files = [] }: Question): Promise<Composed> {
  if (Buffer.byteLength(text) > MAX_PROMPT_BYTES) {
    throw new AgentError(
      "usage",
      `The prompt is over ${formatBytes(MAX_PROMPT_BYTES)}. Save it in a file and attach that.`,
    );
  }
  const sources = files.map((name) => ({ name, path: checkedPath(name, setup.folder) }));
  const composed: Composed = { text, images: [] };
  const add = (more: string): void => {
    composed.text = paragraphs(composed.text, more);
  };
  if (input) add(await abortable(readInput(setup, "The piped input", input, composed), setup.signal));
  for (const { name, path } of sources) {
    const file = attempt(() => ({ path: realPath(path), version: versionOf(path) }));
    if (file) composed.seen = [...(composed.seen ?? []), file];
    const content = await abortable(readInput(setup, name, chunksOf(path, setup.signal), composed), setup.signal);
    add(`<file name=${JSON.stringify(name)}>\n${content}\n</file>`);
  }
  if (!composed.text.trim())
    throw new AgentError("usage", 'There is nothing to ask. Give a prompt, as in agent ask "hello", or pipe one in.');
  return composed;
}

/** The entry that starts the turn with this id. The message's images are stored beside the log. */
export function userEntry(
  { folder, model, options, blobs }: Setup,
  id: string,
  { text, images, seen }: Composed,
): UserEntry {
  const stored = images.map(({ bytes, mediaType }) => ({ blob: blobs.put(bytes), media_type: mediaType }));
  return {
    kind: "user",
    text,
    version: LOG_VERSION,
    id,
    time: new Date().toISOString(),
    folder,
    model,
    origin: options.origin,
    images: stored.length ? stored : undefined,
    seen,
  };
}

/** The absolute path of a file that can be attached. */
export function checkedPath(name: string, folder: string): string {
  const path = absolutePath(name, folder);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory())
    throw new AgentError(
      "usage",
      `Cannot attach ${name}: ${stats ? "it is a folder" : "it does not exist"}. Name a file.`,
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
  const image: Buffer[] = [];
  let mediaType: string | undefined;
  let size = 0;
  try {
    for await (const piece of chunks) {
      setup.signal.throwIfAborted();
      const chunk = Buffer.from(piece.buffer, piece.byteOffset, piece.length);
      if (!size) mediaType = checkOpening(chunk, name);
      size += chunk.length;
      if (size > MAX_INPUT_BYTES)
        throw new AgentError("usage", `${name} is over 1 GB, or has no end. Pass a part of it, as with head or tail.`);
      if (mediaType && size > MAX_IMAGE_BYTES)
        throw new AgentError("usage", `${name} is an image of over ${formatBytes(MAX_IMAGE_BYTES)}. Scale it down.`);
      if (mediaType) image.push(chunk);
      else guard.write(chunk);
    }
  } catch (error) {
    const { path } = guard.end();
    if (path) rmSync(path, { force: true });
    throw codeOf(error)
      ? new AgentError("usage", `${name} cannot be read (${codeOf(error)}). Check its permissions.`)
      : error;
  }
  if (mediaType) {
    composed.images.push({ bytes: Buffer.concat(image), mediaType });
    return "(an image)";
  }
  const { text, isCut, path } = guard.end();
  if (isCut)
    setup.notify(
      "input",
      `${name} has ${formatBytes(size)}. The model gets its start and end${path ? `, and can read ${size > SPILL_CAP_BYTES ? `${formatBytes(SPILL_CAP_BYTES)} of it` : "the rest"} in ${path}` : " only"}.`,
    );
  if (text.includes("\ufffd"))
    setup.notify("input", `${name} has bytes that are not UTF-8. The model sees \ufffd in their place.`);
  return text
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd();
}

/** The media type of an image; undefined for text. Other binary data is refused, as the model would get noise. */
function checkOpening(chunk: Buffer, name: string): string | undefined {
  const mediaType = imageTypeOf(chunk);
  const opening = chunk.toString("utf8", 0, 1024);
  const isNoText = /^%PDF-|\0.?\0|\ufffd.?\ufffd.?\ufffd/s.test(opening);
  if (mediaType || !isNoText) return mediaType;
  throw new AgentError("usage", `${name} is not UTF-8 text, nor a PNG, JPEG, GIF or WebP image. Convert it first.`);
}
