import { Readable } from "node:stream";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk";

/** Takes stdin and stdout for the protocol. From here on, what other code prints goes to stderr. */
export function takeStdio(): Stream {
  const { stdin, stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  const output = new WritableStream<Uint8Array>({
    write: (bytes) => new Promise((resolve, reject) => write(bytes, (error) => (error ? reject(error) : resolve()))),
  });
  return ndJsonStream(output, Readable.toWeb(stdin) as ReadableStream<Uint8Array>);
}
