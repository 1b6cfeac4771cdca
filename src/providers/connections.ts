/** The sockets that all requests of a process share. Redirects are never followed, so a key stays with its host. */

import * as undici from "undici";
import { codeOf, isDebugging } from "../core/errors.ts";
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
      const verb = method ?? (body === undefined ? "GET" : "POST");
      const send = (): Promise<HttpResponse> =>
        dispatcherFor(target).request({
          origin: target.origin,
          path: target.pathname + target.search,
          method: verb,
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
      const dispatch = isDebugging(env) ? () => traced(verb, target, send) : send;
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

/** Any other part of a path may be a key, as a webhook's is. */
const PUBLIC_PART =
  /^(v\d\w{0,6}|api|openai|anthropic|chat|completions|responses|messages|models|props|ps|show|mcp|sse)?$/;

/** Sends a request, and writes its address, its status and the time until its headers to stderr. */
async function traced(verb: string, url: URL, send: () => Promise<HttpResponse>): Promise<HttpResponse> {
  const path = url.pathname.split("/").map((part) => (PUBLIC_PART.test(part) ? part : "***"));
  const started = performance.now();
  let status = "failed";
  try {
    const response = await send();
    status = `${response.statusCode}`;
    return response;
  } catch (error) {
    status = codeOf(error) || status;
    throw error;
  } finally {
    const ms = Math.round(performance.now() - started);
    process.stderr.write(`debug: ${verb} ${url.origin}${path.join("/")} ${status} ${ms} ms\n`);
  }
}
