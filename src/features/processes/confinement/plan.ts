/** Decides what a turn's commands may see and change. */
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../../../core/errors.ts";
import { isSecretFolder, looksSecret } from "../../../policy/places.ts";
import type { Policy } from "../../../policy/verdict.ts";
import type { SandboxPolicy } from "../../../process/sandbox/policy.ts";
import type { SandboxFault } from "../../../process/sandbox/sandboxes.ts";
import { gitFile } from "../../../store/git-folder.ts";
import { makeOutputFolder } from "../../../store/output-folder.ts";
import { existing, isInAny, outermost } from "../../../store/path-lists.ts";
import { absolutePath } from "../../../store/paths.ts";
import { isInside } from "../../../store/real-path.ts";
import type { Setup } from "../../../turn/types.ts";
import { type FileRules, fileRulesOf } from "./file-rules.ts";
import { configsWithCredentials, gitFoldersOf, withoutCredentials } from "./git-config.ts";
import type { Classifier, Found } from "./survey.ts";

/** What is in these decides what git or an agent runs. */
const PROTECTED = /^\.(git|agents|claude)$/i;
/** Installed packages are public, and break without their certificates and test keys. */
const IN_PACKAGES = /\/(node_modules|site-packages)(\/|$)/;

/** The paths that are the same for all the turns of a process. */
interface ProcessPaths {
  temporary: string;
  read: string[];
  hidden: string[];
}

export interface Plan {
  /** The folders to survey, and how. Two plans with the same key classify alike. */
  surveyed: string[];
  classify: Classifier;
  key: string;
  /** The policy, given what is in those folders now. */
  policyFor(found: Found): SandboxPolicy | SandboxFault;
}

const classifier =
  ({ forbids }: FileRules, surveyed: string[]): Classifier =>
  (path, entry) => {
    if (forbids.some((test) => test(path))) return "hide";
    if (PROTECTED.test(entry.name)) return "protect";
    // A folder named .env is usually Python's.
    const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && attempt(() => statSync(path).isDirectory()));
    const root = surveyed.find((folder) => isInside(path, folder)) ?? "";
    // Packages are looked into only for the sake of rules.
    if (IN_PACKAGES.test(path.slice(root.length))) return forbids.length ? undefined : "skip";
    return (isFolder ? isSecretFolder(path) : looksSecret(path)) ? "hide" : undefined;
  };

/** The plan for a turn, or why it can have no sandbox. */
export function planFor(setup: Setup, policy: Policy, shared: ProcessPaths, mayWrite: boolean): Plan | SandboxFault {
  const { folder, home, open, own, extensions } = policy.places;
  const { project, config, runtime } = setup;
  const { temporary } = shared;
  const configured = (paths: string[]): string[] =>
    existing(paths.map((path) => absolutePath(path, project ?? folder, home)));
  const [moreRead, moreWrite] = [configured(config.sandbox.read), configured(config.sandbox.write)];
  const surveyed = outermost([folder, ...moreRead, ...moreWrite]);
  const tooWide = surveyed.find((each) => isInside(home, each));
  if (tooWide)
    return {
      fault: `${tooWide} is too wide for a sandbox.`,
      remedy: "Work in a project's folder, and name narrower folders under sandbox in config.yaml.",
    };
  if (isInAny(folder, own) || isSecretFolder(folder))
    return { fault: `${folder} is where secrets are kept.`, remedy: "Work in a project's folder." };

  attempt(() => makeOutputFolder(setup.files.output));
  const write = mayWrite ? [folder, ...moreWrite] : [];
  const git = project ? gitFoldersOf(project) : [];
  const ignores = project ? existing([join(project, ".gitignore")]).filter((file) => dirname(file) === project) : [];
  const shown = [...shared.read, ...git, ...ignores, ...existing(open)].filter((path) => path !== temporary);
  const visible = [...surveyed, ...shown];
  const rules = fileRulesOf(policy, { write, surveyed, visible });
  if (rules.unenforceable)
    return {
      fault: `The sandbox cannot enforce the rule "${rules.unenforceable.written}".`,
      remedy: "Let the rule name a file or a folder that exists, by a path with a slash in it.",
    };
  const configFolder = existing([dirname(runtime.paths.configFile)]).filter((path) => !write.includes(path));
  const missing = own.find((path) => isInAny(path, write) && !isInAny(path, configFolder) && !existsSync(path));
  if (missing) return { fault: `A command could create ${missing}, which the agent reads.`, remedy: "Create it." };

  const mayBeRead = (file: string): boolean =>
    !isInAny(file, rules.hidden) && !rules.forbids.some((forbids) => forbids(file));
  const standIns = new Map<string, string>();
  function standInFor(config: string): string {
    const text = gitFile(config);
    const standIn = standIns.get(text) ?? withoutCredentials(config);
    standIns.set(text, standIn);
    return standIn;
  }

  function policyFor(found: Found): SandboxPolicy | SandboxFault {
    const guarded = existing([...found.protect, ...extensions, ...configFolder, ...open, ...git, ...rules.readOnly]);
    const gitFolders = new Set([...git, ...found.protect.filter((path) => basename(path) === ".git")]);
    const configs = existing([...gitFolders].flatMap(configsWithCredentials));
    const secrets = existing([...found.hide, ...own, ...shared.hidden, ...configs]);
    const hidden = outermost([...secrets.filter((path) => isInAny(path, visible)), ...rules.hidden]);
    if (isInAny(folder, hidden))
      return { fault: `${folder} is hidden by a rule or cannot be listed.`, remedy: "Work in another folder." };
    const readOnly = outermost(guarded.filter((path) => isInAny(path, write) && !isInAny(path, hidden)));
    return {
      folder,
      temporary,
      read: outermost(visible).filter((path) => !isInAny(path, write)),
      write,
      readOnly,
      hidden,
      standIns: Object.fromEntries(configs.filter(mayBeRead).map((file) => [file, standInFor(file)])),
      network: config.sandbox.network,
      unixSockets: config.sandbox.unix_sockets,
    };
  }
  const key = JSON.stringify([folder, policy.rules.deny, policy.rules.ask]);
  return { surveyed, classify: classifier(rules, surveyed), key, policyFor };
}
