/** The text of a PDF. PDF.js runs in a thread of its own, where it can be stopped, and cannot print or change our globals. */
import { AgentError } from "../core/errors.ts";
import { formatBytes } from "../core/format.ts";

const MAX_PDF_BYTES = 64 * 1024 * 1024;
const MAX_CHARACTERS = 16 * 1024 * 1024;
const MAX_SECONDS = 60;
/** A small file can unpack to any size. */
const MAX_MEMORY_BYTES = 1024 * 1024 * 1024;
const WATCH_MS = 100;

type Outcome = { pages: string[]; total: number } | { failure: { name: string; message: string } };

/** True for bytes that start a PDF. */
export const isPdf = (bytes: Uint8Array): boolean => /^%PDF-\d/.test(String.fromCharCode(...bytes.subarray(0, 6)));

const refusal = (name: string, reason: string): AgentError => new AgentError("usage", `${name} ${reason}`);
const tooLarge = (name: string, reason: string): AgentError =>
  refusal(name, `${reason}. Split it, as with qpdf or pdfseparate.`);

/** Refuses a PDF that is too large, before it is read. */
export function checkPdfSize(size: number, name: string): void {
  if (size > MAX_PDF_BYTES) throw tooLarge(name, `is over ${formatBytes(MAX_PDF_BYTES)}`);
}

/** Each page's text under a line such as `[Page 1 of 3]`. Throws if the PDF is scanned, locked, damaged or too large. */
export async function pdfText(bytes: Uint8Array, signal?: AbortSignal, name = "This PDF"): Promise<string> {
  checkPdfSize(bytes.length, name);
  const outcome = await extract(bytes, name, signal);
  if ("failure" in outcome) {
    throw outcome.failure.name === "PasswordException"
      ? refusal(name, "is locked with a password. Save a copy without one, as with qpdf --decrypt.")
      : refusal(name, `is damaged (${outcome.failure.message.replace(/\.$/, "")}). Get or export it again.`);
  }
  const { pages, total } = outcome;
  if (pages.length < total) throw tooLarge(name, `has over ${formatBytes(MAX_CHARACTERS)} of text`);
  if (!pages.some(Boolean))
    throw refusal(
      name,
      "has no text, so it is probably scanned. Run OCR on it, as with ocrmypdf, or use images of its pages.",
    );
  return pages
    .map(
      (text, index) => `[Page ${index + 1} of ${total}${text ? `]\n${text}` : " has no text. It may be scanned.]"}\n`,
    )
    .join("\n");
}

async function extract(bytes: Uint8Array, name: string, signal?: AbortSignal): Promise<Outcome> {
  const [{ Worker }, program, library] = await Promise.all([
    import("node:worker_threads"),
    import("./pdf-worker.mjs?raw"),
    import("../../node_modules/unpdf/dist/pdfjs.mjs?raw"),
  ]);
  signal?.throwIfAborted();
  const copy = new Uint8Array(bytes);
  const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(program.default)}`), {
    workerData: { library: library.default, bytes: copy, maxCharacters: MAX_CHARACTERS },
    transferList: [copy.buffer],
    env: {},
    execArgv: [],
    stdout: true,
    stderr: true,
  });
  const deadline = performance.now() + MAX_SECONDS * 1000;
  const mostMemory = process.memoryUsage.rss() + MAX_MEMORY_BYTES;
  let watch: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Outcome>((resolve, reject) => {
      const fail = (message: string): void => resolve({ failure: { name: "Error", message } });
      worker.once("message", resolve);
      worker.on("error", (error) => fail(error.message.slice(0, 200)));
      worker.once("exit", () => fail("reading it ended with no result"));
      watch = setInterval(() => {
        if (signal?.aborted) reject(signal.reason);
        if (performance.now() > deadline) reject(tooLarge(name, `takes over ${MAX_SECONDS} s to read`));
        if (process.memoryUsage.rss() > mostMemory)
          reject(tooLarge(name, `needs over ${formatBytes(MAX_MEMORY_BYTES)} of memory`));
      }, WATCH_MS);
    });
  } finally {
    clearInterval(watch);
    await worker.terminate();
  }
}
