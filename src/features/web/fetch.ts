/** Fetches a URL, and follows the redirects that are allowed. */
import { unescape as percentDecoded } from "node:querystring";
import { abortable, after, linkSignals, sleep } from "../../core/abort.ts";
import { attempt, codeOf, messageOf } from "../../core/errors.ts";
import { type HttpClient, webUrl } from "../../core/http.ts";
import { clip } from "../../core/text.ts";
import type { UrlContext } from "../../core/tool.ts";
import { diagnoseNetwork } from "../../providers/explain.ts";
import { resolvePublic } from "./addresses.ts";
import { headerOf } from "./body.ts";
import { textOf } from "./content.ts";

const TIMEOUT_MS = 30_000;
const RETRY_MS = 100;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const ERROR_PAGE_LENGTH = 1000;
const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "accept-encoding": "gzip, deflate, br",
};

type Context = Pick<UrlContext, "signal" | "secrets" | "mask" | "refusalOfRedirect"> & {
  /** True while a background command may still be about to listen. */
  isServerStarting(): boolean;
  hasSandboxedServer(): boolean;
};

/** The URL, or why it cannot be sent. */
function sendable(written: string, { secrets }: Context): URL | string {
  const url = webUrl(written);
  const spellings = [written, `${url}`].flatMap((each) => [each, percentDecoded(each)]).join(" ");
  return secrets.some((secret) => spellings.toLowerCase().includes(secret.toLowerCase()))
    ? "The URL holds a configured secret, which is never sent."
    : url;
}

async function redirectTarget(from: URL, location: string, context: Context): Promise<URL> {
  // Headers arrive as Latin-1, but servers write paths in UTF-8.
  const target = attempt(() => new URL(Buffer.from(location, "latin1").toString(), from).href);
  const url = sendable(target ?? "", context);
  if (typeof url === "string") throw new Error(`Its redirect was not followed. ${url}`);
  const refusal = await context.refusalOfRedirect(from, url);
  if (refusal) throw new Error(`It redirects to ${url}, which was not fetched. ${refusal}`);
  return url;
}

async function follow(first: URL, http: HttpClient, context: Context): Promise<string> {
  const { signal } = context;
  let url = first;
  for (let redirects = 0; ; redirects++) {
    const response = await http.request({
      url: url.href,
      headers: HEADERS,
      timeoutMs: 0,
      signal,
      isRepeatable: true,
      resolve: resolvePublic,
    });
    const { statusCode } = response;
    const location = REDIRECTS.includes(statusCode) && headerOf(response, "location");
    if (location) {
      if (redirects === MAX_REDIRECTS) throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
      url = await redirectTarget(url, location, context);
      continue;
    }
    const moved = redirects ? `[Redirected to ${url}]\n` : "";
    if (statusCode < 300) return moved + ((await textOf(response, url, signal)) || "[The response is empty.]");
    const page = clip(context.mask(await textOf(response, url, signal).catch(() => "")), ERROR_PAGE_LENGTH);
    throw new Error(`The server answered HTTP ${statusCode}.\n${moved}${page}`.trim());
  }
}

/** Waits for a server that is starting. Models often start one and fetch from it in the same reply. */
async function followOnceUp(url: URL, http: HttpClient, context: Context): Promise<string> {
  for (;;) {
    try {
      return await follow(url, http, context);
    } catch (error) {
      if (codeOf(error) !== "ECONNREFUSED" || !context.isServerStarting()) throw error;
      await sleep(RETRY_MS, context.signal);
    }
  }
}

/** Why a fetch failed. Errors of the network have a code, and our own have none. */
function causeOf(error: unknown, context: Context): string {
  if (!codeOf(error)) return messageOf(error);
  if (codeOf(error) === "ECONNREFUSED" && context.hasSandboxedServer())
    return "The connection was refused. A server in the sandbox cannot be reached from here. Use curl in the shell.";
  return `${diagnoseNetwork(error).detail.replace(/^./, (first) => first.toUpperCase())}.`;
}

/** The text at a URL. The time limit is for all of it, so a server that trickles cannot hold the turn. */
export async function fetchUrl(
  written: string,
  http: HttpClient,
  context: Context,
  timeoutMs = TIMEOUT_MS,
): Promise<string> {
  const url = sendable(written, context);
  if (typeof url === "string") throw new Error(url);
  const { signal, abort, unlink } = linkSignals(context.signal);
  const timer = after(timeoutMs, () => abort(new Error(`It took more than ${timeoutMs / 1000} seconds.`)));
  try {
    return await abortable(followOnceUp(url, http, { ...context, signal }), signal);
  } catch (error) {
    throw new Error(`Could not fetch ${url}. ${causeOf(error, context)}`);
  } finally {
    clearTimeout(timer);
    unlink();
    // Drops the bodies that were not read.
    abort();
  }
}
