import { type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { asString, type JsonObject } from "../core/json.ts";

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
