import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot drive a terminal: control codes and direction overrides become visible signs. */
export function inert(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROL, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

/** Bytes as text: UTF-8, or what a byte order mark says. A byte that cannot be decoded becomes U+FFFD. */
export const decode = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** At most `length` characters, ending in an ellipsis if any were cut. */
export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;

/** The start of a text on one line. */
export const oneLine = (text: string, length: number): string =>
  clip(
    text
      .trimStart()
      .slice(0, length * 8)
      .replace(/\s+/g, " ")
      .trimEnd(),
    length,
  );

/** Fills each `{{name}}` of a prompt in one pass, so that values stay text. */
export const fill = (prompt: string, values: Record<string, string | number> = {}): string =>
  prompt.trim().replace(/\{\{(\w+)\}\}/g, (_, name: string) => String(values[name] ?? ""));

/** The parts that have text, a blank line between each two. */
export const paragraphs = (...parts: (string | undefined | false)[]): string => parts.filter(Boolean).join("\n\n");

/** A pattern that matches exactly this text. */
export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** A short, stable fingerprint of nine letters and digits. Not for security. */
export function fingerprint(text: string): string {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ low, 0x85ebca6b) ^ (high >>> 15);
  }
  return ((high >>> 18) * 2 ** 32 + (low >>> 0)).toString(36).padStart(9, "0");
}

/** A fresh id of nine letters and digits. */
export const newId = (): string => fingerprint(`${process.pid} ${Date.now()} ${Math.random()}`);

/** A text as one word of a shell line, whatever it holds. */
export const shellQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
