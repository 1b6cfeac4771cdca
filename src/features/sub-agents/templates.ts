/** Templates: the YAML is parsed first and its strings are then filled once, so that a value stays text. */
import type { AgentsConfig } from "../../config/schema.ts";
import { withinTime } from "../../config/time-limit.ts";
import { AgentError, messageOf } from "../../core/errors.ts";
import { asArray, asObject, isObject, type JsonObject, mapStrings } from "../../core/json.ts";
import { suggest } from "../../core/spelling.ts";
import { oneLine } from "../../core/text.ts";
import { configPath, type Paths } from "../../store/paths.ts";
import { MAX_TEXT_BYTES, readText } from "../../store/read.ts";
import type { Locate } from "./gate.ts";

const FILL_MS = 2000;

type Warn = (note: string) => void;

/** A spec that is not validated yet. */
export interface WrittenSpec {
  value: unknown;
  locate: Locate;
}

/** A spec or a template from YAML text. */
export const fromYaml = async (text: string, name: string): Promise<WrittenSpec> =>
  (await import("../../config/yaml.ts")).parseYaml(text, name);

/** A spec or a template from a YAML file. */
export function fromFile(path: string, warn?: Warn): Promise<WrittenSpec> {
  const text = readText(path, MAX_TEXT_BYTES, warn);
  if (text === undefined) throw new AgentError("usage", `${path} does not exist. Check the path.`);
  return fromYaml(text, path);
}

interface Template extends WrittenSpec {
  description: string;
  /** What each variable is for. */
  variables: JsonObject;
}

async function loadTemplate(agents: AgentsConfig, name: string, paths: Paths, warn?: Warn): Promise<Template> {
  const names = Object.keys(agents.templates);
  const given = agents.templates[names.find((each) => each.toLowerCase() === name.toLowerCase()) ?? ""];
  if (!given)
    throw new AgentError(
      "usage",
      `There is no template "${name}". ${suggest(name, names) || "Add one under agents.templates in config.yaml."}`,
    );
  const { value, locate } =
    typeof given === "string"
      ? await fromFile(configPath(given, paths), warn)
      : { value: given, locate: () => `The template ${name}` };
  if (!isObject(value)) throw new AgentError("usage", `${locate([])}: a template must be key: value lines.`);
  const { variables, ...spec } = Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.toLowerCase(), item]),
  );
  const described = isObject(variables) ? variables : Object.fromEntries(asArray(variables).map((each) => [each, ""]));
  return {
    value: spec,
    locate,
    description: typeof spec.description === "string" ? spec.description : "",
    variables: described,
  };
}

/** The spec that a template gives for the caller's variables. */
export async function fromTemplate(
  agents: AgentsConfig,
  name: string,
  variables: JsonObject,
  paths: Paths,
  warn?: Warn,
): Promise<WrittenSpec> {
  if ("context" in variables)
    throw new AgentError("usage", '"context" stands for agents.shared_context. Give the variable another name.');
  const [{ value, locate }, { fillJinja }] = await Promise.all([
    loadTemplate(agents, name, paths, warn),
    import("./jinja.ts"),
  ]);
  for (const [key, item] of Object.entries(asObject(value))) {
    if (isObject(item))
      throw new AgentError(
        "usage",
        `${locate([key])}: ${key} must be text. Put quotes around a value that starts with {{.`,
      );
  }
  const fillText = (text: string, path: string[]): string => {
    try {
      return fillJinja(text, { ...variables, context: agents.shared_context });
    } catch (error) {
      throw new AgentError("usage", `${locate(path)}: ${path[0]} cannot be filled: ${messageOf(error)}.`);
    }
  };
  const tooSlow = (): Error =>
    new AgentError("usage", `${locate([])}: it takes over ${FILL_MS / 1000} s to fill. Use fewer or shorter loops.`);
  return { value: withinTime(FILL_MS, () => mapStrings(value, fillText), tooSlow), locate };
}

/** One line for each template, for the model. One that cannot be read costs a warning. */
export async function describeTemplates(agents: AgentsConfig, paths: Paths, warn: Warn): Promise<string[]> {
  const describe = async (name: string): Promise<string> => {
    const { description, variables } = await loadTemplate(agents, name, paths, warn);
    const wanted = Object.entries(variables).map(([variable, purpose]) =>
      purpose ? `${variable} (${purpose})` : variable,
    );
    return oneLine(`- ${name}: ${description} Variables: ${wanted.join(", ") || "none"}.`, 1000);
  };
  const lines = await Promise.all(
    Object.keys(agents.templates).map((name) =>
      describe(name).catch((error) => warn(`Skipped the template ${name}: ${messageOf(error)}`)),
    ),
  );
  return lines.filter((line) => typeof line === "string");
}

/** Throws if a template cannot be read or has wrong syntax. */
export async function checkTemplate(agents: AgentsConfig, name: string, paths: Paths): Promise<void> {
  const [{ value }, { checkJinja }] = await Promise.all([loadTemplate(agents, name, paths), import("./jinja.ts")]);
  mapStrings(value, checkJinja);
}
