/** A socket that is opened before its request exists. Nothing is written to it until a request takes it over. */

import type { Socket } from "node:net";
import { buildConnector } from "undici";

/** Servers close a silent socket after about a minute. */
const KEPT_MS = 45_000;

interface EarlySocket {
  /** Opens a socket to an https address, unless one waits already. A failure is left for the request to find. */
  open(url: URL): void;
  /** Gives a request the waiting socket if it leads to the same place, and a new one otherwise. */
  connect: buildConnector.connector;
  close(): void;
}

/** The signal destroys every socket that was opened here. */
export function newEarlySocket(signal: AbortSignal): EarlySocket {
  const connectNow = buildConnector({ allowH2: false, signal });
  let waiting: { origin: string; socket: Promise<Socket | null>; expiry: NodeJS.Timeout } | undefined;

  function take(): Promise<Socket | null> | undefined {
    const taken = waiting;
    waiting = undefined;
    clearTimeout(taken?.expiry);
    return taken?.socket;
  }
  const close = (): void => void take()?.then((socket) => socket?.destroy());

  return {
    open({ origin, protocol, host, hostname, port }) {
      if (waiting?.origin === origin) return;
      close();
      const socket = new Promise<Socket | null>((resolve) => {
        const address = { protocol, host, hostname: hostname.replace(/^\[|\]$/g, ""), port };
        connectNow(address, (_, opened) => resolve(opened?.unref() ?? null));
      }).catch(() => null);
      waiting = { origin, socket, expiry: setTimeout(close, KEPT_MS).unref() };
    },
    connect(address, done) {
      if (waiting?.origin !== `${address.protocol}//${address.host}`) return connectNow(address, done);
      take()?.then((socket) => {
        if (signal.aborted) return done(signal.reason, null);
        if (socket?.readyState === "open" && !socket.readableLength) return done(null, socket.ref());
        socket?.destroy();
        connectNow(address, done);
      });
    },
    close,
  };
}
