/** The sockets that all requests of a process share. Redirects are never followed, so a key stays with its host. */

import type { LookupFunction } from "node:net";
import * as undici from "undici";
import { abortable, linkSignals } from "../core/abort.ts";
import { codeOf, isDebugging } from "../core/errors.ts";
import { type HttpClient, type HttpResponse, isLoopback, type Resolver } from "../core/http.ts";
import type { Environment } from "../core/tool.ts";
import { newEarlySocket } from "./early-socket.ts";

export interface Connections extends HttpClient {
  /** Opens a socket for a request that is about to come. It sends nothing, and never goes round a proxy. */
  connectEarly(url: string): void;
  close(): Promise<void>;
}

const lookupBy =
  (resolve: Resolver): LookupFunction =>
  (name, { all }, done) =>
    resolve(name).then(
      (found) => (all ? done(null, found) : done(null, found[0]?.address ?? "", found[0]?.family)),
      (error) => done(error, ""),
    );

const LOOKUP_PATIENCE_MS = 2000;

/** A proxy looks names up by itself, so we can only refuse what is known here. Behind one, lookups often fail. */
async function checkName(name: string, resolve: Resolver): Promise<void> {
  if (/^\[|^[\d.]+$/.test(name)) return;
  await abortable(resolve(name), AbortSignal.timeout(LOOKUP_PATIENCE_MS)).catch((error) => {
    if (!codeOf(error) && error.name !== "TimeoutError") throw error;
  });
}

/** Connections that honour the proxy variables of an environment, except towards this machine. */
export function openConnections(env: Environment): Connections {
  const variable = (name: string): string => env[name.toLowerCase()] || env[name] || "";
  const proxyUrl = (name: string): string => variable(name).replace(/^(?=.)(?!\w+:\/\/)/, "http://");
  const proxies = {
    httpProxy: proxyUrl("HTTP_PROXY"),
    httpsProxy: proxyUrl("HTTPS_PROXY"),
    noProxy: variable("NO_PROXY"),
  };
  // Each resolver has its own sockets, so that none is reused without having passed it.
  const direct = new Map<Resolver | undefined, undici.Dispatcher>();
  const proxied: typeof direct = new Map();
  // A socket that is still connecting belongs to no dispatcher yet, so only this can end it.
  const closing = linkSignals();
  const early = newEarlySocket(closing.signal);
  const isDirect = (url: URL): boolean => isLoopback(url.hostname) || !(proxies.httpProxy || proxies.httpsProxy);

  function dispatcherFor(url: URL, resolve?: Resolver): undici.Dispatcher {
    const options = {
      allowH2: false,
      ...(resolve && { connect: { lookup: lookupBy(resolve), signal: closing.signal } }),
    };
    const kept = isDirect(url) ? direct : proxied;
    const dispatcher =
      kept.get(resolve) ??
      (isDirect(url)
        ? new undici.Agent({ connect: early.connect, ...options })
        : new undici.EnvHttpProxyAgent({ ...proxies, proxyTunnel: false, ...options }));
    kept.set(resolve, dispatcher);
    return dispatcher;
  }

  return {
    async request({ url, method, headers, body, timeoutMs, signal, isRepeatable, resolve }) {
      const target = new URL(url);
      if (resolve && !isDirect(target)) await checkName(target.hostname, resolve);
      const verb = method ?? (body === undefined ? "GET" : "POST");
      const send = (): Promise<HttpResponse> =>
        dispatcherFor(target, resolve).request({
          origin: target.origin,
          path: target.pathname + target.search,
          method: verb,
          headers: {
            "user-agent": "turnlog",
            "accept-encoding": "identity",
            ...(body !== undefined && { "content-type": "application/json" }),
            ...headers,
          },
          body,
          signal,
          headersTimeout: Math.ceil(timeoutMs),
          bodyTimeout: Math.ceil(timeoutMs),
        });
      // undici heeds the signal only once it has a socket.
      const sendUnlessStopped = signal ? () => abortable(send(), signal) : send;
      const dispatch = isDebugging(env) ? () => traced(verb, target, sendUnlessStopped) : sendUnlessStopped;
      // Some servers close a socket that they offered to keep. That is no failure, and needs no back-off.
      const response = await dispatch().catch((error) => {
        if (!isRepeatable || !CLOSED.includes(codeOf(error))) throw error;
        // A server that died of the request refuses the repeat, which would read as if it had never been up.
        return dispatch().catch((again) => Promise.reject(codeOf(again) === "ECONNREFUSED" ? error : again));
      });
      return response.headers["content-encoding"]
        ? (await import("./compression.ts")).decompressed(response)
        : response;
    },
    connectEarly(url) {
      const target = new URL(url);
      if (isDirect(target)) early.open(target);
    },
    async close() {
      early.close();
      await Promise.all([...direct.values(), ...proxied.values()].map((each) => each.destroy()));
      closing.abort();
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
