/**
 * The connection to the broker, which is the process inside a sandbox that starts its commands.
 * A command could take the broker over, so everything that it sends is checked.
 */
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { deferred } from "../../core/abort.ts";
import { attempt } from "../../core/errors.ts";
import brokerSource from "./broker.cjs?raw";
import type { Launcher } from "./system.ts";

const LONGEST_LINE = 64 * 1024;
const LONGEST_COMPLAINT = 500;
const BROKER_DIED = "the process that starts its commands was killed";
export const BROKER_MISBEHAVED = "the process that starts its commands stopped working";

type Reply = Record<string, unknown>;

export interface Listener {
  onReply(reply: Reply): void;
  onEnd(reason: string): void;
}

/** One request and all the replies to it. */
interface Exchange {
  send(request: object): void;
  /** Lets this process exit without waiting for a reply. */
  unref(): void;
  close(): void;
}

export interface Channel {
  pid: number;
  /** Why it has ended. Undefined while it runs. */
  ending(): string | undefined;
  /** The start of what it wrote to stderr. */
  complaint(): string;
  open(listener: Listener): Exchange;
  /** Ends the sandbox. The reason completes "The sandbox ended because". */
  end(reason: string): void;
}

export function startBroker({ program, args, filter }: Launcher): Channel {
  const child = spawn(program, [...args, process.execPath, "-e", brokerSource], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "pipe", filter ? "pipe" : "ignore"],
  });
  const [requests, replies, errors, filterEnd] = child.stdio as unknown as [Socket, Socket, Socket, Socket | null];
  for (const socket of [requests, replies, errors, filterEnd]) socket?.on("error", () => {}).unref();
  if (filter) filterEnd?.end(filter).resume();
  const listeners = new Map<unknown, Listener>();
  const awaited = new Set<number>();
  let lastId = 0;
  let ending: string | undefined;
  let complaint = "";
  let partial = "";

  function end(reason: string): void {
    if (ending) return;
    ending = reason;
    for (const listener of listeners.values()) listener.onEnd(reason);
    listeners.clear();
    child.kill("SIGKILL");
    for (const socket of [requests, replies, errors]) socket.destroy();
  }

  replies.setEncoding("utf8").on("data", (text: string) => {
    const lines = (partial + text).split("\n");
    partial = lines.pop() ?? "";
    if (partial.length > LONGEST_LINE) return end(BROKER_MISBEHAVED);
    for (const line of lines) {
      const reply: Reply | undefined = attempt(() => JSON.parse(line));
      if (!reply) return end(BROKER_MISBEHAVED);
      listeners.get(reply.id)?.onReply(reply);
    }
  });
  errors.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(0, LONGEST_COMPLAINT);
  });
  child.on("error", (error) => {
    complaint = error.message;
    end(BROKER_DIED);
  });
  // The wait lets the end of its stderr arrive.
  child.on("exit", () => setTimeout(end, 10, BROKER_DIED));

  return {
    pid: child.pid ?? 0,
    ending: () => ending,
    complaint: () => complaint.trim(),
    end,
    open(listener) {
      const id = ++lastId;
      const unref = (): void => {
        awaited.delete(id);
        if (!awaited.size) child.unref();
      };
      if (ending) queueMicrotask(() => listener.onEnd(ending ?? BROKER_DIED));
      else listeners.set(id, listener);
      awaited.add(id);
      child.ref();
      return {
        send: (request) => void requests.write(`${JSON.stringify({ ...request, id })}\n`),
        unref,
        close() {
          listeners.delete(id);
          unref();
        },
      };
    },
  };
}

const PATIENCE_MS = 15_000;

/** Opens an exchange, and waits for its first reply. That is undefined if the sandbox ends first. */
export async function ask(channel: Channel, request: object, later?: Listener): Promise<[Exchange, Reply | undefined]> {
  const first = deferred<Reply | undefined>();
  let isAnswered = false;
  const exchange = channel.open({
    onReply(reply) {
      if (isAnswered) later?.onReply(reply);
      isAnswered = true;
      first.resolve(reply);
    },
    onEnd(reason) {
      if (isAnswered) later?.onEnd(reason);
      first.resolve(undefined);
    },
  });
  const timer = setTimeout(channel.end, PATIENCE_MS, BROKER_MISBEHAVED);
  exchange.send(request);
  const reply = await first.promise;
  clearTimeout(timer);
  return [exchange, reply];
}
