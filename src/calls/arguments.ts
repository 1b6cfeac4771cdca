/** Checks the arguments of a call. An unknown argument is an error, because ignoring it would change what the call means. */
import { asArray, asObject, DEEPEST_ARGUMENTS, isObject, isTooDeep, type JsonObject, parseJson } from "../core/json.ts";
import { nearMiss } from "../core/spelling.ts";
import { clip } from "../core/text.ts";
import type { Tool } from "../core/tool.ts";
import { schemaFaults } from "../tools/json-schema.ts";
import { fullSchemaOf } from "../tools/portable-schema.ts";

/** With any of these, a schema may take arguments that its `properties` do not list. */
const OPEN_ENDED = [
  "additionalProperties",
  "patternProperties",
  "unevaluatedProperties",
  "anyOf",
  "oneOf",
  "allOf",
  "if",
  "$ref",
];

/** The arguments as they are meant, or what to tell the model. Throws if the tool's schema cannot be used. */
export function readArguments(tool: Tool, sent: unknown, text: string): JsonObject | string {
  const { name, parameters } = tool;
  // Some models and gateways encode the arguments twice.
  const written = typeof sent === "string" ? parseJson(sent) : sent;
  if (!isObject(written)) return `The arguments must be one JSON object, and were: ${clip(text, 200)}`;
  if (isTooDeep(written))
    return `The arguments are nested more than ${DEEPEST_ARGUMENTS} levels deep, which is the limit.`;
  if (!faultsIn(tool, written)) return written;
  const properties = asObject(parameters.properties);
  // Many models write null for an argument that they mean to leave out.
  const given = Object.entries(written).filter(([, value]) => value !== null);
  const meant = Object.fromEntries(given.map(([key, value]) => [key, asTyped(value, asObject(properties[key]), key)]));
  const faults = faultsIn(tool, meant);
  return faults ? `Wrong arguments for ${name}, so nothing was run. ${faults} Send: ${outline(parameters)}` : meant;
}

/** A value of the wrong type as the type that is wanted, where it has only one reading. Any other stays as it is. */
function asTyped(value: unknown, { type }: JsonObject, key: string): unknown {
  const types = [type].flat();
  if (types.includes(Array.isArray(value) ? "array" : typeof value)) return value;
  if (typeof value !== "string") {
    if (!types.includes("string")) return value;
    // Models send the content of a JSON file as an object. For any other argument, the text would be a guess.
    if (typeof value === "object")
      return key === "content" && isObject(value) ? `${JSON.stringify(value, null, 2)}\n` : value;
    // 1.0 and 1.10 would not come back as they were written.
    return typeof value === "boolean" || Number.isSafeInteger(value) ? String(value) : value;
  }
  const parsed = parseJson(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);
  const parsedType = Array.isArray(parsed)
    ? "array"
    : Number.isInteger(parsed) && types.includes("integer")
      ? "integer"
      : typeof parsed;
  return parsed !== null && types.includes(parsedType) && !isTooDeep(parsed) ? parsed : value;
}

/** The arguments of a tool at a glance, such as {"path": string, "offset"?: integer}. */
function outline({ properties, required }: JsonObject): string {
  const fields = Object.entries(asObject(properties)).map(([key, schema]) => {
    const { type = "value", enum: choices } = asObject(schema);
    const wanted = Array.isArray(choices) ? choices.map((each) => JSON.stringify(each)) : [type].flat();
    return `"${key}"${asArray(required).includes(key) ? "" : "?"}: ${wanted.join(" or ")}`;
  });
  return clip(`{${fields.join(", ")}}`, 1000);
}

/** What is wrong with the arguments under the tool's own schema, which may be stricter than the one that was sent. */
export function faultsIn(tool: Tool, args: JsonObject): string {
  const schema = fullSchemaOf(tool);
  return unknownArguments(schema, args) || inPlainWords(schemaFaults(schema, args));
}

function unknownArguments(schema: JsonObject, args: JsonObject): string {
  if (!isObject(schema.properties) || OPEN_ENDED.some((keyword) => schema[keyword])) return "";
  const known = Object.keys(asObject(schema.properties));
  const sentences = Object.keys(args)
    .filter((name) => !known.includes(name))
    .slice(0, 5)
    .map((name) => {
      const meant = nearMiss(name.toLowerCase(), known);
      return `It has no argument "${clip(name, 60)}"${meant ? `; did you mean "${meant}"?` : "."}`;
    });
  return sentences.join(" ");
}

/** The validator's two commonest complaints, in words that a small model acts on. */
const inPlainWords = (faults: string): string =>
  faults
    .replace(/Instance does not have required property ("[^"]*")\./g, "$1 is missing.")
    .replace(
      /: Instance type "(\w+)" is invalid\. Expected ([^.]*)\./g,
      (_, was, wanted) => ` must be of type ${wanted.replaceAll('"', "")}, not ${was}.`,
    )
    .replaceAll(": Instance ", " ");
