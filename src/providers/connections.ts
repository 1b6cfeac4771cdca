/** The sockets that all requests of a process share. Redirects are never followed, so a key stays with its host. */

import * as undici from "undici";
import { codeOf, messageOf } from "../core/errors.ts";
import type { HttpClient, HttpResponse } from "../core/http.ts";
import type { Diagnosis } from "../core/provider-error.ts";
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
      const send = (): Promise<HttpResponse> =>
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
      return send().catch((error) => (isRepeatable && CLOSED.includes(codeOf(error)) ? send() : Promise.reject(error)));
    },
    async close() {
      await Promise.all([direct?.destroy(), proxied?.destroy()]);
    },
  };
}

const CLOSED = ["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"];

/** The start of a response's body, as text. The rest is dropped. */
export async function readBody({ body }: HttpResponse, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= maxBytes) break;
  }
  return Buffer.concat(chunks).toString();
}

/** What went wrong below HTTP, and what to do about it. */
export function diagnoseNetwork(error: unknown): Diagnosis {
  const code = codeOf(error);
  const cause = messageOf(error) || code;
  const fault = (detail: string, retryable = false): Diagnosis => ({ errorClass: "network", detail, retryable });
  if (code === "ECONNREFUSED")
    return fault(`nothing is listening (${cause}). Start the server, or check the address and any proxy`);
  if (code === "ENOTFOUND")
    return fault(`the host is unknown (${cause}). Check the address, the network and HTTPS_PROXY`);
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ISSUER/.test(code)) {
    return fault(
      `its TLS certificate is not trusted (${cause}). For a private or corporate CA, set NODE_EXTRA_CA_CERTS to its PEM file`,
    );
  }
  if (/^ERR_SSL|EPROTO/.test(code))
    return fault(`TLS failed (${code}). Check whether the address should start with http://`);
  if (/(HEADERS|BODY)_TIMEOUT/.test(code))
    return fault("it fell silent. Try again, or raise limits.request_timeout_seconds");
  if (/proxy/i.test(cause)) return fault(`the proxy refused (${cause}). Check HTTPS_PROXY and NO_PROXY`);
  if (/INVALID/.test(code)) return fault(`${cause}. Check the provider's headers and the proxy variables`);
  return fault(`the connection failed (${cause}). Check the server and the network, and try again`, true);
}
