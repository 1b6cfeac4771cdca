/** The text of a response, by its type. */
import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import type { HttpResponse } from "../../core/http.ts";
import { isPdf, pdfText } from "../../tools/pdf.ts";
import { bytesOf, headerOf } from "./body.ts";

const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT = /^text\/|[/+-](json|ndjson|jsonl|xml|yaml|toml|javascript|typescript|sh|sql)$/;
/** These types say nothing, so the bytes decide what it is. */
const UNTYPED = /^$|\/octet-stream$/;

const charsetIn = (text: string, declaration: RegExp): string | null =>
  normalizeEncoding(declaration.exec(text)?.[1] ?? "");

export async function textOf(response: HttpResponse, url: URL, signal: AbortSignal): Promise<string> {
  const declared = headerOf(response, "content-type").toLowerCase();
  const type = declared.replace(/;.*/, "").trim();
  const notText = new Error(`It is ${type || "binary data"}. Only HTML, JSON, plain text and PDF can be read.`);
  if (!(TEXT.test(type) || UNTYPED.test(type) || type.endsWith("pdf"))) throw notText;
  const bytes = await bytesOf(response);
  if (type.endsWith("pdf") || isPdf(bytes)) return pdfText(bytes, signal);

  const start = bytes.toString("latin1", 0, 1024);
  const isHtml = HTML.test(type) || (!type && /^\s*<(!doctype )?html/i.test(start));
  const charset =
    charsetIn(declared, /charset=["']?([\w:-]+)/) ??
    (isHtml ? charsetIn(start, /<meta[^>]+charset\s*=\s*["']?(?!utf-16)([\w:-]+)/i) : null);
  const text = legacyHookDecode(bytes, charset ?? "utf-8");
  if (UNTYPED.test(type) && text.includes("\0")) throw notText;
  return isHtml ? (await import("./html.ts")).pageText(text, url) : text;
}
