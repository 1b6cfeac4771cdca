/** Checks the arguments of a call. A call means what it says, so an argument that would be ignored is a fault. */
import { asObject, DEEPEST_ARGUMENTS, isObject, isTooDeep, type JsonObject } from "../core/json.ts";
import { nearMiss } from "../core/spelling.ts";
import { clip } from "../core/text.ts";
import type { Tool } from "../core/tool.ts";
import { schemaFaults } from "../tools/json-schema.ts";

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
export function readArguments({ name, parameters }: Tool, written: unknown, text: string): JsonObject | string {
  if (!isObject(written)) return `The arguments must be one JSON object, and were: ${clip(text, 200)}`;
  if (isTooDeep(written))
    return `The arguments are nested more than ${DEEPEST_ARGUMENTS} levels deep, which is the limit.`;
  if (!faultsIn(parameters, written)) return written;
  // Many models write null for an argument that they mean to leave out.
  const meant = Object.fromEntries(Object.entries(written).filter(([, value]) => value !== null));
  const faults = faultsIn(parameters, meant);
  return faults ? `Wrong arguments for ${name}, so nothing was run. ${faults}` : meant;
}

export const faultsIn = (schema: JsonObject, args: JsonObject): string =>
  strays(schema, args) || schemaFaults(schema, args);

function strays(schema: JsonObject, args: JsonObject): string {
  if (!isObject(schema.properties) || OPEN_ENDED.some((keyword) => schema[keyword])) return "";
  const known = Object.keys(asObject(schema.properties));
  const sentences = Object.keys(args)
    .filter((name) => !known.includes(name))
    .slice(0, 5)
    .map((name) => {
      const meant = nearMiss(name.toLowerCase(), known);
      return `It has no argument "${clip(name, 60)}"${meant ? `; did you mean "${meant}"?` : "."}`;
    });
  return sentences.length ? `${sentences.join(" ")} It takes: ${known.join(", ") || "none"}.` : "";
}
