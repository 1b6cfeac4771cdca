/** The kinds of value that YAML files hold, as people write them: any letter case, quoted numbers, empty sections. */
import * as v from "valibot";
import { asObject, isObject } from "../core/json.ts";
import { suggest } from "../core/spelling.ts";

type Field = v.GenericSchema;

/** A schema that first tidies what was written. */
const tidied = <Schema extends Field>(tidy: (value: unknown) => unknown, schema: Schema) =>
  v.pipe(v.unknown(), v.transform(tidy), schema) as unknown as v.GenericSchema<unknown, v.InferOutput<Schema>>;

const expected = (what: string) => (issue: v.BaseIssue<unknown>) => `must be ${what}, not ${issue.received}.`;
const lowered = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const aMap = v.custom<unknown>(isObject, expected("a section of key: value lines"));

/** The first two keys that differ only in letter case. One of them would silently replace the other. */
function twins(value: unknown): string | undefined {
  const seen = new Map<string, string>();
  for (const key of Object.keys(asObject(value))) {
    const earlier = seen.get(key.toLowerCase());
    if (earlier) return `"${earlier}" and "${key}"`;
    seen.set(key.toLowerCase(), key);
  }
  return undefined;
}

const distinctKeys = v.custom<unknown>(
  (value) => !twins(value),
  ({ input }) => `has both ${twins(input)}, which are the same key. Join them into one.`,
);

/** Valibot would drop these keys without a word. */
const reservedKeyOf = (map: unknown): string | undefined =>
  ["constructor", "prototype", "__proto__"].find((key) => Object.hasOwn(asObject(map), key));

const noReservedKeys = v.custom<unknown>(
  (value) => !reservedKeyOf(value),
  ({ input }) => `has the key "${reservedKeyOf(input)}", which is reserved. Choose another name.`,
);

/** Swapped letters are the likeliest slip: "modle" means model, although mode is nearer. */
function suggestKey(wrong: string, keys: string[]): string {
  const letters = (word: string): string => [...word].sort().join("");
  const swapped = keys.filter((key) => letters(key) === letters(wrong));
  return suggest(wrong, swapped.length ? swapped : keys);
}

interface SectionOptions {
  /** The keys that turn a feature on even with no value after them. Any other key without a value counts as absent. */
  onIfBare?: string[];
  /** What to say of a key that belongs in another section. */
  misplaced?: Map<string, string>;
}

/** A map with these keys and no others. */
export function section<Entries extends v.ObjectEntries>(
  entries: Entries,
  { onIfBare = [], misplaced }: SectionOptions = {},
) {
  const tidy = (value: unknown): unknown => {
    if (!isObject(value)) return value;
    const present = Object.entries(value).map(([key, item]) => [
      key.toLowerCase(),
      item ?? (onIfBare.includes(key.toLowerCase()) && item === null ? {} : undefined),
    ]);
    return Object.fromEntries(present);
  };
  const known = v.strictObject(entries, (issue) =>
    issue.expected === "never"
      ? `is not a known key. ${misplaced?.get(String(issue.input)) ?? suggestKey(String(issue.input), Object.keys(entries))}`
      : "is missing.",
  );
  return v.pipe(aMap, distinctKeys, tidied(tidy, known) as Field) as v.GenericSchema<
    unknown,
    v.InferOutput<typeof known>
  >;
}

/** A map whose keys are the person's own. Keys that differ only in letter case are an error, unless `isCaseSensitive`. */
export function mapOf<Item extends Field>(
  item: Item,
  key: v.GenericSchema<string> = v.string(),
  isCaseSensitive = false,
) {
  const map = v.pipe(
    aMap,
    (isCaseSensitive ? v.unknown() : distinctKeys) as Field,
    noReservedKeys,
    v.record(key, item) as Field,
  ) as v.GenericSchema<unknown, Record<string, v.InferOutput<Item>>>;
  return v.optional(map, {});
}

/** A list. One item may stand without brackets. */
export const listOf = <Item extends Field>(item: Item) =>
  tidied((value) => (Array.isArray(value) ? value : [value]).filter((entry) => entry !== null), v.array(item));

/** Checks a value by `other` if `isOther` says so, and else by `first`. Unlike a union, it gives a specific error. */
export const either = <First extends Field, Other extends Field>(
  first: First,
  isOther: (value: unknown) => boolean,
  other: Other,
) =>
  v.lazy((value) => (isOther(value) ? other : first)) as v.GenericSchema<
    unknown,
    v.InferOutput<First> | v.InferOutput<Other>
  >;

/** A section that may be empty. */
export const orEmpty = <Schema extends Field>(schema: Schema) => tidied((value) => value ?? {}, schema);

export const text = tidied(
  (value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value),
  v.string(expected("text")),
);

/** Environment variables. Letter case matters: http_proxy and HTTP_PROXY may both be set. */
export const variables = mapOf(text, v.string(), true);

/** A map that is passed on unchecked. */
export const data = mapOf(v.unknown(), v.string(), true);

export const filledText = v.pipe(
  text,
  v.check((value) => value.trim() !== "", "must not be empty."),
);

const FLAG_WORDS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
const asFlag = (value: unknown): unknown =>
  typeof value === "string" ? (FLAG_WORDS[`${lowered(value)}`] ?? value) : value;
export const flag = tidied(asFlag, v.boolean(expected("true or false")));

/** A section for which `true` means its defaults, and `false` turns it off. */
const sectionOrFlag = <Schema extends Field>(schema: Schema) =>
  tidied(
    (value) => (asFlag(value) === true ? {} : asFlag(value)),
    either(schema, (value) => value === false, v.literal(false)),
  );

/** A section that is on when it is absent. */
export const onByDefault = <Schema extends Field>(schema: Schema) => v.optional(sectionOrFlag(schema), {});

/** A section that is off when it is absent. */
export const offByDefault = <Schema extends Field>(schema: Schema) => v.optional(sectionOrFlag(schema));

const asNumeric = (value: unknown): unknown =>
  typeof value === "string" && /^\s*(\d+|\d{1,3}([,_]\d{3})+)(\.\d+)?\s*$/.test(value)
    ? Number(value.replace(/[,_]/g, ""))
    : value;

/** A whole number of at least `least`. */
export function whole(least = 1) {
  const message = expected(`a whole number of at least ${least}`);
  return tidied(asNumeric, v.pipe(v.number(message), v.safeInteger(message), v.minValue(least, message)));
}

export const amount = tidied(asNumeric, v.pipe(v.number(expected("a number")), v.minValue(0, expected("0 or more"))));

/** One of a few words. */
export const choice = <const Options extends readonly string[]>(options: Options) =>
  tidied(
    (value) => (value === false ? "off" : lowered(value)),
    v.picklist(
      options,
      (issue) =>
        `must be one of ${options.join(", ")}, not ${issue.received}. ${suggest(String(issue.input), options)}`,
    ),
  );

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION_PART = /(\d+(?:\.\d+)?)\s*([smhd])(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?)?\s*/g;

/** Milliseconds for "90s", "20m" or "1h30m"; undefined for anything else. */
export function parseDuration(written: string): number | undefined {
  let ms = 0;
  const rest = written
    .trim()
    .toLowerCase()
    .replace(DURATION_PART, (_, number: string, unit: string) => {
      ms += Number(number) * (UNIT_MS[unit] ?? 0);
      return "";
    });
  return rest === "" && written.trim() !== "" ? ms : undefined;
}

/** A duration as it was written. `parseDuration` reads it. */
export const duration = v.pipe(
  text,
  v.check((value) => Boolean(parseDuration(value)), expected("a duration such as 90s, 20m, 2h or 1d")),
);

/** Seconds, as a number or a duration. */
export const seconds = tidied((value) => {
  const ms = typeof value === "string" ? parseDuration(value) : undefined;
  return ms === undefined ? value : ms / 1000;
}, amount);

/** A shell line, or a list of arguments. */
export const command = either(filledText, Array.isArray, v.pipe(v.array(text), v.minLength(1, "must name a program.")));
