export type JsonObject = Record<string, unknown>;

/** True for a plain map: not null and not a list. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// These read data of unknown shape. A value of another type counts as absent.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asObjects = (value: unknown): JsonObject[] => asArray(value).filter(isObject);
export const asString = (value: unknown): string => (typeof value === "string" ? value : "");
export const asNumber = (value: unknown): number => (typeof value === "number" && Number.isFinite(value) ? value : 0);

/** The parsed value, or undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy in which every string value has passed through `change`. */
export function mapStrings<T>(value: T, change: (text: string, path: string[]) => string, path: string[] = []): T {
  if (typeof value === "string") return change(value, path) as T;
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, change, [...path, `${index}`])) as T;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, mapStrings(item, change, [...path, key])]);
  return Object.fromEntries(entries) as T;
}

const UNSENDABLE_ESCAPE = /\\u(?:0000|d[89a-f])/i;

/** JSON text with the lone surrogates and NULs that servers refuse replaced by visible signs. */
export function sendableJson(json: string): string {
  if (!UNSENDABLE_ESCAPE.test(json)) return json;
  return JSON.stringify(mapStrings(JSON.parse(json), (text) => text.toWellFormed().replaceAll("\0", "\u2400")));
}

/** A value inside one object for each key of a path. */
export const nestedAt = (path: readonly string[], value: unknown): unknown =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value);

export const DEEPEST_ARGUMENTS = 64;

/** True for a value that is nested more deeply than code that walks it, ours or a server's, can be trusted with. */
export function isTooDeep(value: unknown, levelsLeft = DEEPEST_ARGUMENTS): boolean {
  if (typeof value !== "object" || !value) return false;
  return !levelsLeft || Object.values(value).some((inner) => isTooDeep(inner, levelsLeft - 1));
}

/** The arguments of a call; undefined unless they are one JSON object that is safe to walk. */
export function parseArguments(text: string): JsonObject | undefined {
  const value = parseJson(text);
  return isObject(value) && !isTooDeep(value) ? value : undefined;
}
