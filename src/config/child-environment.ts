/** Keeps secrets out of the environment of child processes, and explains their absence there. */
import type { Environment } from "../core/tool.ts";
import { KEY_VARIABLES } from "./built-in-providers.ts";
import { mentions } from "./secrets.ts";

/** Lists the variables that a child was not given, so that an `agent` started by that child can say why they are missing. */
const WITHHELD = "AGENT_WITHHELD";

/** The environment without any variable that holds a secret, except those that the child's own command names. */
export function withoutSecrets(env: Environment, secrets: readonly string[], ownCommand = ""): Environment {
  const isWithheld = (name: string): boolean =>
    (KEY_VARIABLES.includes(name) || secrets.some((secret) => env[name]?.includes(secret))) &&
    !mentions(ownCommand, name);
  const withheld = Object.keys(env).filter((name) => env[name] && isWithheld(name));
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name))),
    [WITHHELD]: [env[WITHHELD], ...withheld].filter(Boolean).join(" ") || undefined,
  };
}

/** The cause and the remedy, if one of these variables is missing because the agent that started this process withheld it. */
export function whyWithheld(env: Environment, ...variables: string[]): string | undefined {
  const name = variables.find((variable) => !env[variable] && mentions(env[WITHHELD] ?? "", variable));
  return (
    name &&
    `${name} was withheld: this runs inside a command that an agent started, and those do not inherit secrets. Run it yourself (with ! in the chat), or write the value in config.yaml.`
  );
}
