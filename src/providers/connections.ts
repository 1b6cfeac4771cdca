/** The sockets that all requests of a process share. Redirects are never followed, so a key stays with its host. */

import * as undici from "undici";
import { codeOf } from "../core/errors.ts";
import type { HttpClient, HttpResponse } from "../core/http.ts";
import type { Environment } from "../core/tool.ts";

export interface Connections extends HttpClient {
  close(): Promise<void>;
}

/** True for a host name that means this machine. */
const isLoopback = (host: string): boolean => /^(127(\.\d+){3}|0\.0\.0\.0|\[::1\]|(.+\.)?localhost)$/.test(host);

/** Connections that honour the proxy variables of an environment, except towards this machine. */
export function openConnections(env: Environment): Connections {
  const variable = (name: string): string => env[name.toLowerCase()] || env[name] || "";
  const proxyUrl = (name: string): string => variable(name).replace(/^(?=.)(?!\w+:\/\/)/, "http://");
  const proxies = {
    httpProxy: proxyUrl("HTTP_PROXY"),
    httpsProxy: proxyUrl("HTTPS_PROXY"),
    noProxy: variable("NO_PROXY"),
  };
  let direct: undici.Dispatcher | undefined;
  let proxied: undici.Dispatcher | undefined;

  function dispatcherFor(url: URL): undici.Dispatcher {
    if (isLoopback(url.hostname) || !(proxies.httpProxy || proxies.httpsProxy)) {
      direct ??= new undici.Agent({ allowH2: false });
      return direct;
    }
    proxied ??= new undici.EnvHttpProxyAgent({ ...proxies, proxyTunnel: false, allowH2: false });
    return proxied;
  }

  return {
    async request({ url, method, headers, body, timeoutMs, signal, isRepeatable }) {
      const target = new URL(url);
      const dispatch = (): Promise<HttpResponse> =>
        dispatcherFor(target).request({
          origin: target.origin,
          path: target.pathname + target.search,
          method: method ?? (body === undefined ? "GET" : "POST"),
          headers: {
            "user-agent": "turnlog",
            ...(body !== undefined && { "content-type": "application/json" }),
            ...headers,
          },
          body,
          signal,
          headersTimeout: Math.ceil(timeoutMs),
          bodyTimeout: Math.ceil(timeoutMs),
        });
      // Some servers close a socket that they offered to keep. That is no failure, and needs no back-off.
      return dispatch().catch((error) =>
        isRepeatable && CLOSED.includes(codeOf(error)) ? dispatch() : Promise.reject(error),
      );
    },
    async close() {
      await Promise.all([direct?.destroy(), proxied?.destroy()]);
    },
  };
}

const CLOSED = ["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"];
