import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { Readable, Writable } from "node:stream";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk";
import { HELPER_OPTIONS } from "../core/helper-options.ts";

/**
 * Takes stdin and stdout for the protocol. From here on, what other code prints through `process.stdout` goes to
 * stderr, and what it or its children write to descriptor 1 is dropped.
 */
export function takeStdio(): Stream {
  const { stdin, stdout, stderr } = process;
  // Node cannot copy a descriptor, so a child holds the real stdout. It ends when this process does.
  const relay = spawn("cat", { ...HELPER_OPTIONS, stdio: ["pipe", "inherit", "inherit"] });
  closeSync(1);
  openSync(devNull, "w"); // takes the lowest free descriptor
  stdout.write = stderr.write.bind(stderr);
  return ndJsonStream(Writable.toWeb(relay.stdin), Readable.toWeb(stdin) as ReadableStream<Uint8Array>);
}
