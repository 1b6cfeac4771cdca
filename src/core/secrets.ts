import { mapStrings } from "./json.ts";

export const REDACTED = "[redacted]";

/** The value with every secret in its strings masked. */
export function redact<T>(value: T, secrets: readonly string[]): T {
  if (!secrets.length) return value;
  return mapStrings(value, (text) => secrets.reduce((masked, secret) => masked.replaceAll(secret, REDACTED), text));
}

/** Masks secrets in a stream of bytes, also where one spans two chunks. `end` gives what was held back. */
export function streamRedactor(secrets: readonly string[]): { next(chunk: Buffer): Buffer; end(): Buffer } {
  const needles = secrets.map((secret) => Buffer.from(secret));
  const needleTexts = needles.map((needle) => needle.toString("latin1"));
  let held: Buffer = Buffer.alloc(0);
  return {
    next(chunk) {
      let bytes = held.length ? Buffer.concat([held, chunk]) : chunk;
      if (needles.some((needle) => bytes.includes(needle))) {
        bytes = Buffer.from(redact(bytes.toString("latin1"), needleTexts), "latin1");
      }
      const cut = bytes.length - Math.max(0, ...needles.map((needle) => overlap(bytes, needle)));
      held = bytes.subarray(cut);
      return bytes.subarray(0, cut);
    },
    end: () => held,
  };
}

/** How many of the last bytes could be the start of the needle. */
function overlap(bytes: Buffer, needle: Buffer): number {
  for (let start = Math.max(0, bytes.length - needle.length + 1); start < bytes.length; start++) {
    const length = bytes.length - start;
    if (bytes[start] === needle[0] && needle.compare(bytes, start, bytes.length, 0, length) === 0) return length;
  }
  return 0;
}
