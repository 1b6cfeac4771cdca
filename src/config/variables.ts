/** Fills in ${NAME} in the config. A variable that is not set is an error only when its value is used. */
import { AgentError } from "../core/errors.ts";
import { mapStrings } from "../core/json.ts";
import type { Environment } from "../core/tool.ts";
import { keyIn } from "./layers.ts";

/** A value that names a variable which is not set. */
export interface Unset {
  path: string[];
  variable: string;
}

export function expandVariables(written: unknown, env: Environment): { value: unknown; unset: Unset[] } {
  const unset: Unset[] = [];
  const value = mapStrings(written, (text, path) =>
    text.replace(/\$\$\{|\$\{(\w+)\}/g, (match, variable?: string) => {
      if (variable === undefined) return "${";
      if (env[variable] === undefined) unset.push({ path, variable });
      return env[variable] ?? match;
    }),
  );
  return { value, unset };
}

/** Replaces the value at a path by a getter that throws this message. */
export function failOnUse(config: object, path: string[], message: string): void {
  let holder: unknown = config;
  for (const [index, step] of path.entries()) {
    const key = keyIn(holder, step);
    const inner = Object.getOwnPropertyDescriptor(holder, key)?.value;
    if (index < path.length - 1 && typeof inner === "object" && inner) {
      holder = inner;
      continue;
    }
    Object.defineProperty(holder, key, {
      enumerable: true,
      configurable: true,
      get() {
        throw new AgentError("usage", message);
      },
    });
    return;
  }
}
