import { dereference, type Schema, type SchemaDraft, type ValidationResult, Validator } from "@cfworker/json-schema";
import { withinTime } from "../config/time-limit.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import { asString, isObject, type JsonObject, mapStrings } from "../core/json.ts";

const DRAFTS: [RegExp, SchemaDraft][] = [
  [/draft-04/, "4"],
  [/draft-0[67]/, "7"],
  [/2019-09/, "2019-09"],
];
const SHOWN_FAULTS = 5;
const PATTERN_MS = 2000;

/** A copy, because the validator changes its schema. It also reads patterns in Unicode mode, which refuses common escapes such as \-. */
const usableCopy = (schema: JsonObject): Schema =>
  mapStrings(schema, (text, path) =>
    path.at(-1) === "pattern"
      ? text.replace(/\\./g, (sequence) =>
          /[ !"#%&',:;<=>@_`~-]/.test(sequence) ? `\\x${sequence.charCodeAt(1).toString(16)}` : sequence,
        )
      : text,
  );

/** What is wrong with a value under a JSON Schema, or "" if nothing is. */
export function schemaFaults(schema: JsonObject, value: unknown): string {
  const draft = DRAFTS.find(([pattern]) => pattern.test(asString(schema.$schema)))?.[1] ?? "2020-12";
  const validate = (): ValidationResult => new Validator(usableCopy(schema), draft, false).validate(value);
  // A pattern can backtrack for ever. Watching the time has a cost, so a schema without one is spared it.
  const { errors } = /"(pattern(Properties)?|format)":("|\{"(?!type"))/.test(JSON.stringify(schema))
    ? withinTime(
        PATTERN_MS,
        validate,
        () => new AgentError("failed", "A pattern in the schema takes too long. Simplify it."),
      )
    : validate();
  const causes = errors.filter(({ error }) => !/does not match schema|did not match schema|had errors/.test(error));
  return (causes.length ? causes : errors)
    .slice(0, SHOWN_FAULTS)
    .map(({ instanceLocation, error }) => (instanceLocation === "#" ? error : `${instanceLocation.slice(2)}: ${error}`))
    .join(" ");
}

const LIST_KEYWORDS = ["required", "enum", "anyOf", "oneOf", "allOf"];
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** Why a schema cannot be used, or "". Without this, a slip in it would show only as an answer that never passes. */
export function flawIn(schema: unknown): string {
  if (!isObject(schema)) return "it must be a JSON object";
  try {
    const parts = dereference(usableCopy(schema));
    for (const part of Object.values(parts).filter(isObject) as Schema[]) {
      const wrongType = [part.type ?? []].flat().find((type) => typeof type === "string" && !TYPES.includes(type));
      if (wrongType) return `"${wrongType}" is not a type. The types are ${TYPES.join(", ")}`;
      if (typeof part.$ref === "string" && !(`${part.__absolute_ref__}` in parts))
        return `${part.$ref} is not in the schema. Put it under $defs`;
      const notAList = LIST_KEYWORDS.find(
        (keyword) => part[keyword] !== undefined && typeof part[keyword] !== "object",
      );
      if (notAList) return `${notAList} must be a list`;
      if (typeof part.pattern === "string") new RegExp(part.pattern, "u");
    }
    return "";
  } catch (error) {
    return messageOf(error);
  }
}
