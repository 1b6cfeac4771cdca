/**
 * Real pipes for the output of commands.
 *
 * What Node calls a pipe is a socket, on which `> /dev/stderr` fails, and which cannot be emptied on demand when a
 * background job keeps it open. Node has no pipe(2), so these are FIFOs, made many at a time and unlinked at once.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, mkdtempSync, openSync, readSync, rmSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isMainThread } from "node:worker_threads";
import { attempt, codeOf } from "../core/errors.ts";
import { HELPER_OPTIONS } from "../core/helper-options.ts";

const BATCH = 12;
const POLL_MS = 5;
const CHUNK_BYTES = 64 * 1024;
/** More than a pipe can hold, so that a background job which never stops writing cannot keep us here. */
const MOST_CHUNKS_LEFT = 32;

export interface Pipe {
  /** The end for the child. Close it once the child has it. */
  writeEnd: number;
  /** Passes on what is in the pipe now. False once every writer has closed it. */
  drain(): boolean;
  /** Passes on what is still in the pipe. Later output is dropped, but never blocks its writer. */
  finish(): void;
}

/** A pipe that another process opens by its path. Close `writeEnd` and remove the path once it has. */
export interface NamedPipe extends Pipe {
  path: string;
}

interface Ends {
  path: string;
  readEnd: number;
  writeEnd: number;
}

const spare: Ends[] = [];
let pipesMade = 0;

/** Makes the pipes in the first place that can hold them. */
async function makeSpares(): Promise<void> {
  const failures: string[] = [];
  for (const place of new Set([tmpdir(), "/tmp", "/dev/shm", attempt(homedir) ?? "/var/tmp"])) {
    try {
      return await makeSparesIn(place);
    } catch (error) {
      failures.push(`${place}: ${codeOf(error) || "mkfifo failed"}`);
    }
  }
  throw new Error(
    `No pipe could be made for the command's output (${failures.join(", ")}). Set TMPDIR to a writable folder.`,
  );
}

async function makeBatch(folder: string): Promise<Ends[]> {
  const paths = Array.from({ length: BATCH }, () => join(folder, `${pipesMade++}`));
  const [exitCode] = await once(spawn("mkfifo", paths, { ...HELPER_OPTIONS, stdio: "ignore" }), "exit");
  if (exitCode !== 0) throw new Error(`mkfifo could not make pipes in ${folder}.`);
  return paths.map((path) => ({
    path,
    readEnd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
    writeEnd: openSync(path, constants.O_WRONLY),
  }));
}

async function makeSparesIn(place: string): Promise<void> {
  const folder = mkdtempSync(resolve(place, "agent-"));
  try {
    spare.push(...(await makeBatch(folder)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A pipe whose output goes to `onOutput`. A chunk is valid only during that call. */
export async function openPipe(onOutput: (chunk: Buffer) => void): Promise<Pipe> {
  let ends = spare.pop();
  for (; !ends; ends = spare.pop()) await makeSpares();
  return readFrom(ends, onOutput);
}

/** Pipes that keep their names in `folder`, for a process that cannot be handed a descriptor. */
export function namedPipes(folder: string): {
  open(onOutput: (chunk: Buffer) => void): Promise<NamedPipe>;
  close(): void;
} {
  const unused: Ends[] = [];
  return {
    async open(onOutput) {
      let ends = unused.pop();
      for (; !ends; ends = unused.pop()) unused.push(...(await makeBatch(folder)));
      return { ...readFrom(ends, onOutput), path: ends.path };
    },
    close() {
      for (const { readEnd, writeEnd } of unused.splice(0)) for (const end of [readEnd, writeEnd]) closeSync(end);
    },
  };
}

/** Has a pipe read for as long as it is open. `destroy` closes the pipe's end. */
interface Reader {
  destroyed: boolean;
  destroy(): void;
}

function socketReader(fd: number, buffer: Buffer, callback: (length: number) => boolean): Reader {
  const options = { fd, readable: true, writable: false, onread: { buffer, callback } };
  return new Socket(options as SocketConstructorOpts)
    .on("error", () => {})
    .unref()
    .resume();
}

/**
 * For a worker thread. When one ends, Node closes each descriptor that it opened and `fs` did not close. After a socket
 * has closed it, that number may be a file of the host program.
 */
function pollingReader(fd: number, read: () => void): Reader {
  const timer = setInterval(read, POLL_MS).unref();
  return {
    destroyed: false,
    destroy() {
      this.destroyed = true;
      clearInterval(timer);
      closeSync(fd);
    },
  };
}

function readFrom({ readEnd, writeEnd }: Ends, onOutput: (chunk: Buffer) => void): Pipe {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let isWanted = true;
  const pass = (length: number): boolean => {
    if (isWanted) onOutput(buffer.subarray(0, length));
    return true;
  };
  const reader = isMainThread ? socketReader(readEnd, buffer, pass) : pollingReader(readEnd, drain);
  function drain(): boolean {
    for (let left = reader.destroyed ? 0 : MOST_CHUNKS_LEFT; left > 0; left--) {
      const length = attempt(() => readSync(readEnd, buffer));
      if (length === 0) reader.destroy();
      if (!length) break;
      pass(length);
    }
    return !reader.destroyed;
  }
  return {
    writeEnd,
    drain,
    finish() {
      drain();
      isWanted = false;
    },
  };
}
