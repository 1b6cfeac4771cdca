/** Reads the configured rules against the tools that exist. A rule that would silently forbid nothing is reported. */
import type { LoadedConfig } from "../config/load.ts";
import { AgentError } from "../core/errors.ts";
import { matchesWildcard, parseRule, type Rule } from "../core/rule.ts";
import { nearMiss } from "../core/spelling.ts";
import { EFFECTS, type Environment, type Tool } from "../core/tool.ts";
import { findProgram, pathFolders } from "../process/search-path.ts";
import { hostMeantBy, parseHost } from "./hosts.ts";
import type { Rules } from "./verdict.ts";

type RuleSources = Pick<LoadedConfig, "config" | "sourceOf"> & { options?: { allow?: string[] } };

/** Built-in tools that not every turn has. */
const SOMETIMES_ABSENT = [
  "search_history",
  "load_skill",
  "memory",
  "schedule_followup",
  "spawn_agent",
  "send_agent_message",
  "list_agents",
  "remove_agent",
];
const NAMES_IN_OTHER_AGENTS: Record<string, string> = {
  bash: "shell",
  edit: "edit_file",
  grep: "search_files",
  glob: "search_files",
};

/** How to write a rule that has a file or a program where the tool's name belongs. */
function rewritten({ written, name, pattern }: Rule, env: Environment): string | undefined {
  if (name.startsWith("mcp__")) return undefined;
  if (!pattern && /^\*?\.|\.\w{1,4}$/.test(name)) return `"read(${written.trim()})" or "write(${written.trim()})"`;
  const program = name.replace(/\*$/, "");
  const isProgram = program && findProgram(program, pathFolders(env));
  return isProgram ? `"shell(${pattern ? `${program} ${pattern}` : name})"` : undefined;
}

/**
 * The rules of the config and of `--allow`. A misspelt name is an error, and so is a program or a file that is forbidden
 * as if it were a tool. Any other unknown name may be a tool that is absent just now, so forbidding it only gives a warning.
 */
export function readRules(
  { config: { permissions }, sourceOf, options }: RuleSources,
  tools: Omit<Tool, "run">[],
  env: Environment,
  warn: (text: string) => void,
): Rules {
  const known = [...EFFECTS, ...tools.map(({ name }) => name.toLowerCase())];

  function read(written: string, place: string, forbids: boolean): Rule[] {
    const rule = parseRule(written);
    if (!rule) return [];
    const fault = (text: string): AgentError => new AgentError("usage", `${place}: the rule "${written}" ${text}`);
    if (rule.name === "fetch_url" && rule.pattern && !parseHost(rule.pattern))
      throw fault(`must name one host. Write "fetch_url(${hostMeantBy(rule.pattern)})".`);
    if ([...known, ...SOMETIMES_ABSENT].some((name) => matchesWildcard(rule.name, name))) return [rule];
    const aliased = tools.find(({ alias }) => alias?.toLowerCase() === rule.name);
    if (aliased) return [{ ...rule, name: aliased.name.toLowerCase() }];
    const namesWholeServer = /^mcp__((?!__)[^*])+$/.test(rule.name);
    if (namesWholeServer) return [{ ...rule, name: `${rule.name}__*` }];
    const remedy = forbids && !NAMES_IN_OTHER_AGENTS[rule.name] && rewritten(rule, env);
    if (remedy) throw fault(`names no tool. Write ${remedy}.`);
    if (rule.name.includes("*")) return [rule];
    const server = /^mcp__.+?__/.exec(rule.name)?.[0];
    const meant =
      NAMES_IN_OTHER_AGENTS[rule.name] ??
      nearMiss(
        rule.name,
        known.filter((name) => name.startsWith(server ?? "")),
      );
    if (meant) throw fault(`names no tool. Did you mean "${meant}"?`);
    const isServerAbsent = server !== undefined && !known.some((name) => name.startsWith(server));
    if (forbids && !isServerAbsent) warn(`${place}: the rule "${written}" names no tool that this turn has.`);
    return [rule];
  }

  const list = (kind: keyof Rules): Rule[] =>
    permissions[kind].flatMap((written, index) =>
      read(written, sourceOf(["permissions", kind, `${index}`]), kind !== "allow"),
    );
  const forThisRun = (options?.allow ?? []).flatMap((written) => read(written, "--allow", false));
  return { allow: [...list("allow"), ...forThisRun], ask: list("ask"), deny: list("deny") };
}
