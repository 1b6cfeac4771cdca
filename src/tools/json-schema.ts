import { dereference, type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { messageOf } from "../core/errors.ts";
import { asString, isObject, type JsonObject } from "../core/json.ts";

const DRAFTS: [RegExp, SchemaDraft][] = [
  [/draft-04/, "4"],
  [/draft-0[67]/, "7"],
  [/2019-09/, "2019-09"],
];
const SHOWN_FAULTS = 5;

/** What is wrong with a value under a JSON Schema, or "" if nothing is. */
export function schemaFaults(schema: JsonObject, value: unknown): string {
  const draft = DRAFTS.find(([pattern]) => pattern.test(asString(schema.$schema)))?.[1] ?? "2020-12";
  // The validator writes on the schema that it is given.
  const { errors } = new Validator(JSON.parse(JSON.stringify(schema)) as Schema, draft, false).validate(value);
  const causes = errors.filter(({ error }) => !/does not match schema|did not match schema|had errors/.test(error));
  return (causes.length ? causes : errors)
    .slice(0, SHOWN_FAULTS)
    .map(({ instanceLocation, error }) => (instanceLocation === "#" ? error : `${instanceLocation.slice(2)}: ${error}`))
    .join(" ");
}

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** Why a schema cannot be used, or "". Without this, a slip in it would show only as an answer that never passes. */
export function flawIn(schema: unknown): string {
  if (!isObject(schema)) return "it must be a JSON object";
  try {
    const parts = dereference(JSON.parse(JSON.stringify(schema)) as Schema);
    for (const part of Object.values(parts).filter(isObject) as Schema[]) {
      const wrongType = [part.type ?? []].flat().find((type) => typeof type === "string" && !TYPES.includes(type));
      if (wrongType) return `"${wrongType}" is not a type. The types are ${TYPES.join(", ")}`;
      if (typeof part.$ref === "string" && !(`${part.__absolute_ref__}` in parts))
        return `${part.$ref} is not in the schema. Put it under $defs`;
      if (typeof part.required === "string" || typeof part.required === "boolean")
        return "required must be a list of names";
      if (typeof part.pattern === "string") new RegExp(part.pattern, "u");
    }
    return "";
  } catch (error) {
    return messageOf(error);
  }
}
