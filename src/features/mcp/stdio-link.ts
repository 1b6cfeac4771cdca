/** A link to a local server, over its stdin and stdout. The client's own transport would leave it running if we are killed. */
import type { Readable } from "node:stream";
import { ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { attempt } from "../../core/errors.ts";
import { byteRedactor } from "../../core/secrets.ts";
import { oneLine } from "../../core/text.ts";
import type { Link } from "./link.ts";
import type { ServerProcess } from "./server-process.ts";

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const JUNK_BYTES_BEFORE_PAUSE = 256 * 1024;
const PAUSE_MS = 50;
/** When a server exits, its last output may still be on the way. */
const LAST_OUTPUT_MS = 50;
const KEPT_STDERR = 500;

export function stdioLink(server: ServerProcess, secrets: readonly string[]): Link {
  const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  const redactor = byteRedactor(secrets);
  let stderrEnd = "";
  let isOpen = true;

  async function end(how: { mayCleanUp: boolean }): Promise<void> {
    if (!isOpen) return;
    isOpen = false;
    server.stop(how);
    transport.onclose?.();
  }
  const drop = (): Promise<void> => end({ mayCleanUp: false });

  /** Passes on the messages in a chunk, and returns false if it is only junk. Lines that are no message are dropped. */
  function readStdout(chunk: Buffer): boolean {
    const isUseful = chunk.includes("jsonrpc") || !chunk.includes("\n");
    // Parsing each line of a flood would be slow, and only the first and the last can belong to a message.
    const kept = isUseful
      ? chunk
      : Buffer.concat([chunk.subarray(0, chunk.indexOf("\n")), chunk.subarray(chunk.lastIndexOf("\n"))]);
    attempt(() => buffer.append(kept));
    for (;;) {
      const message = attempt(() => buffer.readMessage());
      if (message === null) return isUseful;
      if (message) transport.onmessage?.(message);
    }
  }

  function readStderr(chunk: Buffer): boolean {
    stderrEnd = (stderrEnd + redactor.next(chunk).subarray(-KEPT_STDERR)).slice(-KEPT_STDERR);
    return false;
  }

  const transport: Transport = {
    async start() {
      readThrottled(server.stdout, readStdout);
      readThrottled(server.stderr, readStderr);
    },
    send: async (message) => void server.stdin.write(serializeMessage(message)),
    close: () => end({ mayCleanUp: true }),
  };
  server.exited.then(() => isOpen && setTimeout(drop, LAST_OUTPUT_MS));

  return {
    transport,
    drop,
    lastWords: () => oneLine(`${stderrEnd}${redactor.end()}`.trim().split("\n").slice(-3).join(" "), 300),
  };
}

/** Pauses while `read` finds only junk, so that a server that prints without end does not starve the turn. */
function readThrottled(stream: Readable, read: (chunk: Buffer) => boolean): void {
  let junk = 0;
  stream.resume().on("data", (chunk: Buffer) => {
    if (!read(chunk)) junk += chunk.length;
    if (junk < JUNK_BYTES_BEFORE_PAUSE) return;
    junk = 0;
    stream.pause();
    setTimeout(() => stream.resume(), PAUSE_MS).unref();
  });
}
