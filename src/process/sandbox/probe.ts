/** A sandbox proves itself before any command runs in it, on files and sockets that are made for the purpose. */
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type ListenOptions, type Server } from "node:net";
import { join } from "node:path";
import { newId } from "../../core/text.ts";
import { isInAny } from "../../store/path-lists.ts";
import { ask, type Channel } from "./channel.ts";
import type { OwnFiles } from "./own-files.ts";
import type { SandboxPolicy } from "./policy.ts";

interface Trial {
  action: "read" | "write" | "connect";
  target: string | { host: string; port: number };
  /** What it means if this succeeds. */
  leak: string;
}

const hiddenFile = ({ shown }: OwnFiles): string => join(shown, "hidden");

/** Adds what the sandbox needs for itself, and a file that the probe must not be able to read. */
export function withOwnFiles(policy: SandboxPolicy, own: OwnFiles): SandboxPolicy {
  writeFileSync(hiddenFile(own), "probe");
  return {
    ...policy,
    read: [...policy.read, own.shown],
    readOnly: [...policy.readOnly, own.root],
    hidden: [...policy.hidden, hiddenFile(own)],
  };
}

/** What is wrong with the sandbox, if anything. */
export async function probe(
  channel: Channel,
  policy: SandboxPolicy,
  own: OwnFiles,
  hasOwnLoopback: boolean,
): Promise<string | undefined> {
  const allowed = join(policy.temporary, `probe-${newId()}`);
  const servers: Server[] = [];
  async function listen(options: ListenOptions): Promise<Server> {
    const server = createServer((socket) => socket.destroy()).listen(options);
    servers.push(server);
    await once(server, "listening");
    return server;
  }
  const forbidden: Trial[] = [
    { action: "write", target: join(own.shown, "written"), leak: "write to a read-only folder" },
    { action: "read", target: hiddenFile(own), leak: "read a hidden file" },
  ];
  try {
    if (!isInAny(own.root, [policy.folder, ...policy.read, ...policy.write])) {
      const unlisted = join(own.root, "unlisted");
      writeFileSync(unlisted, "probe");
      forbidden.push({ action: "read", target: unlisted, leak: "read a file outside its folders" });
    }
    if (!policy.unixSockets) {
      const path = join(own.shown, "socket");
      await listen({ path });
      forbidden.push({ action: "connect", target: path, leak: "connect to a unix socket" });
    }
    if (!policy.network && hasOwnLoopback) {
      const host = "127.0.0.1";
      const { port } = (await listen({ host, port: 0 })).address() as AddressInfo;
      forbidden.push({ action: "connect", target: { host, port }, leak: "connect to a server outside" });
    }
    const trials = [...forbidden, { action: "write", target: allowed }];
    const [exchange, reply] = await ask(channel, { type: "probe", trials });
    exchange.close();
    const succeeded = reply?.succeeded;
    if (!Array.isArray(succeeded)) return `The sandbox did not start: ${channel.complaint() || channel.ending()}`;
    const leaks = forbidden.filter((_, index) => succeeded[index] !== false).map(({ leak }) => leak);
    if (leaks.length) return `The sandbox failed its test: a command could ${leaks.join(", and ")}.`;
    return existsSync(allowed) ? undefined : `The sandbox failed its test: it could not write in ${policy.temporary}.`;
  } finally {
    for (const server of servers) server.close();
    rmSync(allowed, { force: true });
  }
}
