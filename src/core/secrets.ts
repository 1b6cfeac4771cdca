import { mapStrings } from "./json.ts";

export const REDACTED = "[redacted]";

/** The value with every secret in its strings masked. */
export function redact<T>(value: T, secrets: readonly string[]): T {
  if (!secrets.length) return value;
  return mapStrings(value, (text) => secrets.reduce((masked, secret) => masked.replaceAll(secret, REDACTED), text));
}

/** The fields of entries, events and results that hold what somebody wrote. All others are structure. */
const CONTENT =
  /^(text|output|arguments|tail|diff|facts|native|error\.message|settings\.system|(pause\.)?calls\.\d+\.(arguments|reason))(\.|$)/;
/** The fields that a provider needs back byte for byte, so they are never masked. */
const SEALED = /^native\.(.*\.)?(id|type|data|redacted|encrypted_content|\w*signature)$/i;

/** An entry, event or result with its content masked. Ids, paths, hashes and settings must stay usable. */
export function redactContent<T extends object>(record: T, secrets: readonly string[]): T {
  if (!secrets.length) return record;
  return mapStrings(record, (text, path) => {
    const field = path.join(".");
    return CONTENT.test(field) && !SEALED.test(field) ? redact(text, secrets) : text;
  });
}

interface Redactor<Piece> {
  next(piece: Piece): Piece;
  /** Gives what was held back in case a secret started there. */
  end(): Piece;
}

/** Masks secrets in streamed text, also where one spans several pieces. */
export function textRedactor(secrets: readonly string[]): Redactor<string> {
  let held = "";
  return {
    next(piece) {
      const text = redact(held + piece, secrets);
      const cut = text.length - Math.max(0, ...secrets.map((secret) => overlap(text, secret)));
      held = text.slice(cut);
      return text.slice(0, cut);
    },
    end() {
      const rest = held;
      held = "";
      return rest;
    },
  };
}

/**
 * Masks secrets in streamed bytes.
 * A chunk that can hold no part of a secret is passed on without being copied, which keeps huge outputs fast.
 */
export function byteRedactor(secrets: readonly string[]): Redactor<Buffer> {
  const asText: string[] = [];
  const redactor = textRedactor(asText);
  let longest = 0;
  let isHolding = false;
  return {
    next(chunk) {
      // The list grows when a key is renewed while the command runs.
      if (asText.length !== secrets.length) {
        asText.splice(0, asText.length, ...secrets.map((secret) => Buffer.from(secret).toString("latin1")));
        longest = Math.max(0, ...asText.map(({ length }) => length));
      }
      const ending = chunk.toString("latin1", Math.max(0, chunk.length - longest));
      const mayEndInOne = asText.some((secret) => overlap(ending, secret) > 0);
      if (!isHolding && !mayEndInOne && !secrets.some((secret) => chunk.includes(secret))) return chunk;
      isHolding = mayEndInOne || chunk.length < longest;
      return Buffer.from(redactor.next(chunk.toString("latin1")), "latin1");
    },
    end: () => Buffer.from(redactor.end(), "latin1"),
  };
}

/** How many of the last characters could be the start of the secret. */
function overlap(text: string, secret: string): number {
  const first = secret.charAt(0);
  for (let at = text.indexOf(first, text.length - secret.length + 1); at >= 0; at = text.indexOf(first, at + 1)) {
    if (secret.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}

/** True for an address with a user name or a password in it. */
export const holdsCredentials = (url: string): boolean => /^\w+:\/\/[^/]*@/.test(url);

const found = new Set<string>();

/** Notes secrets, so that an error can be masked where no config is at hand. */
export function rememberSecrets(secrets: string[]): string[] {
  for (const secret of secrets) found.add(secret);
  return secrets;
}

/** The text without any secret that this process has come across. */
export const redactRemembered = (text: string): string =>
  redact(
    text,
    [...found].sort((a, b) => b.length - a.length),
  );
