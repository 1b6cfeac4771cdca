/** Checks that a parsed line has the fields that its kind needs, so that no later code meets a wrong type. */
import type { Entry } from "./entries.ts";
import { isObject } from "./json.ts";

type Check = (value: unknown) => boolean;
const text: Check = (value) => typeof value === "string";
const number: Check = (value) => typeof value === "number";
const maybe =
  (check: Check): Check =>
  (value) =>
    value === undefined || value === null || check(value);
const shaped = (fields: Record<string, Check>): Check => {
  const checks = Object.entries(fields);
  return (value) => isObject(value) && checks.every(([name, check]) => check(value[name]));
};
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const images = maybe(listOf(shaped({ blob: text, media_type: text })));
const seen = maybe(listOf(shaped({ path: text, version: text })));
const instructions = maybe(listOf(shaped({ path: text, text })));
const native = maybe(isObject);
const place = shaped({ turn: text, round: number });
const texts = maybe(listOf(text));
/** True for a value that is fit to be `Facts`. */
export const isFacts: Check = (value) => isObject(value) && Object.values(value).every(listOf(text));
const tokens = { input: number, cached: number, output: number };

const SHAPES: Record<Entry["kind"], Check> = {
  user: shaped({
    text,
    images,
    seen,
    id: maybe(text),
    origin: maybe(text),
    branch: maybe(text),
    uncommitted: maybe(number),
    sender: maybe(text),
    skill: maybe(shaped({ name: text, file: text, typed: text })),
  }),
  steer: shaped({ text, id: maybe(text), time: maybe(text) }),
  assistant: shaped({ text, native }),
  reasoning: shaped({ text, native }),
  tool_call: shaped({ id: text, name: text, arguments: text, native }),
  tool_start: shaped({ id: text }),
  tool_result: shaped({ id: text, output: text, images, seen, instructions }),
  usage: shaped({ ...tokens, bytes: number }),
  shrink: shaped({ position: number, text }),
  note: shaped({ text }),
  summary: shaped({ text, before: maybe(text), round: maybe(number), facts: maybe(isFacts) }),
  pointers: shaped({ before: place }),
  withhold: shaped({ before: place, from: maybe(place), images: texts, parts: texts }),
  file_change: shaped({
    path: text,
    before: maybe(text),
    after: text,
    time: maybe(text),
    new_folder: maybe(text),
    store: maybe(text),
    mode_before: maybe(number),
    mode_after: maybe(number),
  }),
  pause: shaped({
    id: text,
    calls: listOf(shaped({ id: text, name: text, arguments: isObject, reason: text })),
    settings: isObject,
    spent: shaped({ steps: number, seconds: number, usage: shaped(tokens) }),
  }),
  resume: shaped({ id: text }),
  exclude: shaped({ turn: text, summaries: texts, time: maybe(text) }),
  redo: shaped({ turn: text, summaries: texts, time: maybe(text) }),
  new: isObject,
  forget_reasoning: isObject,
  damage: shaped({ offsets: listOf(number) }),
};

/** Sorts a parsed line: an entry that is safe to use, one of a kind we do not know, or damage. */
export function toEntry(value: unknown): Entry | "unknown" | "damaged" {
  if (!isObject(value) || typeof value.kind !== "string") return "damaged";
  if (!Object.hasOwn(SHAPES, value.kind)) return "unknown";
  return SHAPES[value.kind as Entry["kind"]](value) ? (value as unknown as Entry) : "damaged";
}
