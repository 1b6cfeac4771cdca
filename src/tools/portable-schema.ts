/** Models take only a plain object with properties as a tool's schema, while servers and extensions write any. */
import { asArray, asObject, asString, isObject, type JsonObject } from "../core/json.ts";

interface HasSchema {
  parameters: JsonObject;
  /** The tool's own schema, where `parameters` is a looser form of it. */
  fullSchema?: JsonObject;
}

const REFUSED_AT_ROOT = ["oneOf", "anyOf", "allOf", "$ref", "not", "enum", "const", "if", "then", "else"];
const DEEPEST_BRANCH = 8;
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const SCHEMA_HOLDERS = ["items", "prefixItems", "additionalProperties", "oneOf", "anyOf", "allOf"];

/** What the arguments of a call must fit. */
export const fullSchemaOf = (tool: HasSchema): JsonObject => tool.fullSchema ?? tool.parameters;

/** The tool with parameters that every protocol takes. */
export function withPortableSchema<T extends HasSchema>(tool: T): T {
  const full = tool.parameters;
  const isPlain = full.type === "object" && isObject(full.properties) && !REFUSED_AT_ROOT.some((key) => key in full);
  const parameters = withItems(isPlain ? full : flattened(full));
  return JSON.stringify(parameters) === JSON.stringify(full) ? tool : { ...tool, parameters, fullSchema: full };
}

function flattened(root: JsonObject): JsonObject {
  const { fields, required } = fieldsOf(root, root, DEEPEST_BRANCH);
  const properties = [...new Map(fields).keys()].map((name) => {
    const same = fields.filter(([other]) => other === name);
    const forms = [...new Map(same.map(([, form]) => [JSON.stringify(form), form])).values()];
    return [name, forms.length > 1 ? { anyOf: forms } : forms[0]];
  });
  return {
    ...Object.fromEntries(Object.entries(root).filter(([key]) => !REFUSED_AT_ROOT.includes(key))),
    type: "object",
    properties: Object.fromEntries(properties),
    required: [...new Set(required)],
  };
}

/** The properties of a schema and of all its branches, and the names that are required whichever branch is taken. */
function fieldsOf(
  schema: JsonObject,
  root: JsonObject,
  depth: number,
): { fields: [string, unknown][]; required: unknown[] } {
  const inner = (parts: unknown): ReturnType<typeof fieldsOf>[] =>
    depth
      ? asArray(parts)
          .filter(isObject)
          .map((part) => fieldsOf(part, root, depth - 1))
      : [];
  const path = asString(schema.$ref).split("/").slice(1);
  const target = path.length ? path.reduce<unknown>((at, key) => asObject(at)[key], root) : undefined;
  const always = inner([target, ...asArray(schema.allOf)]);
  const choices = [inner(schema.oneOf), inner(schema.anyOf)];
  const branches = [...always, ...choices.flat(), ...inner([schema.then, schema.else])];
  return {
    fields: [...Object.entries(asObject(schema.properties)), ...branches.flatMap(({ fields }) => fields)],
    required: [
      ...asArray(schema.required),
      ...always.flatMap(({ required }) => required),
      ...choices.flatMap(
        (each) => each[0]?.required.filter((name) => each.every(({ required }) => required.includes(name))) ?? [],
      ),
    ],
  };
}

/** OpenAI refuses an array that does not say what it holds. */
function withItems(schema: JsonObject): JsonObject {
  const within = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(within) : isObject(value) ? withItems(value) : value;
  const copy = { ...schema };
  for (const key of SCHEMA_HOLDERS) if (key in copy) copy[key] = within(copy[key]);
  for (const key of SCHEMA_MAPS)
    if (isObject(copy[key]))
      copy[key] = Object.fromEntries(Object.entries(copy[key]).map(([name, part]) => [name, within(part)]));
  if ([copy.type].flat().includes("array")) copy.items ??= {};
  return copy;
}
