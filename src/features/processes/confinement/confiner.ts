/** Gives the commands of every turn in this process their sandbox. */
import type { Environment } from "../../../core/tool.ts";
import type { Policy } from "../../../policy/verdict.ts";
import { openSandboxes, type SandboxFault } from "../../../process/sandbox/sandboxes.ts";
import { removeScratch } from "../../../store/output-folder.ts";
import { isInAny } from "../../../store/path-lists.ts";
import { realPath } from "../../../store/real-path.ts";
import type { Confined } from "../../../tools/shell.ts";
import type { Runtime, Setup } from "../../../turn/types.ts";
import { confinedEnvironment, makeTemporary } from "./environment.ts";
import { personalGitConfig } from "./git-config.ts";
import { installGitWrapper, withGitWrapper } from "./git-wrapper.ts";
import { hintFor } from "./hints.ts";
import { type Identities, identify, newcomers, reportNewcomer, setAside } from "./newcomers.ts";
import { type Plan, planFor } from "./plan.ts";
import { type Found, openSurvey, type Survey } from "./survey.ts";
import { findToolchains } from "./toolchains.ts";

export interface Confiner {
  /** The sandbox for the next command, with the files as they are now. */
  prepare(setup: Setup, policy: Policy): Promise<Confined | SandboxFault>;
  /** Tells the person of protected paths that have appeared since a command was left running. */
  review(setup: Setup): Promise<void>;
  close(): Promise<void>;
}

export function openConfiner({ env, paths }: Runtime, temporary: string): Confiner {
  const home = realPath(paths.home);
  const sandboxes = openSandboxes(env);
  const toolchains = findToolchains(env, home);
  const git = personalGitConfig(env, home);
  const shared = { temporary, read: [...toolchains.read, ...git.files], hidden: toolchains.hidden };
  makeTemporary(temporary, git.text, env, home);
  installGitWrapper(temporary);
  const surveys = new Map<string, Survey>();
  const plans = { read: new WeakMap<Setup, Plan>(), write: new WeakMap<Setup, Plan>() };
  const environments = new WeakMap<Environment, Environment>();
  /** By working folder: the protected paths after the last command that could write. */
  const lastSeen = new Map<string, { plan: Plan; setup: Setup; known: Identities }>();

  async function look({ surveyed, classify, key }: Plan): Promise<Found> {
    const all = await Promise.all(
      surveyed.map((root) => {
        const survey = surveys.get(key + root) ?? openSurvey(root, classify);
        surveys.set(key + root, survey);
        return survey.look();
      }),
    );
    return { hide: all.flatMap(({ hide }) => hide), protect: all.flatMap(({ protect }) => protect) };
  }

  /** Reports the protected paths that have appeared since the last look. */
  function report(setup: Setup, now: Identities): void {
    const last = lastSeen.get(setup.folder);
    if (!last) return;
    for (const path of newcomers(last.known, now)) reportNewcomer(path, setup);
    last.known = now;
  }

  async function review(setup: Setup): Promise<void> {
    const last = lastSeen.get(setup.folder);
    if (last) report(setup, identify((await look(last.plan)).protect));
  }

  async function prepare(setup: Setup, policy: Policy): Promise<Confined | SandboxFault> {
    const mayWrite = setup.mode() === "auto";
    const known = plans[mayWrite ? "write" : "read"];
    const plan = known.get(setup) ?? planFor(setup, policy, shared, mayWrite);
    if ("fault" in plan) return plan;
    known.set(setup, plan);
    const found = await look(plan);
    const before = identify(found.protect);
    report(setup, before);
    const allowed = plan.policyFor(found);
    if ("fault" in allowed) return allowed;
    const sandbox = await sandboxes.get(allowed);
    if ("fault" in sandbox) return sandbox;
    return {
      sandbox,
      environment(given) {
        const inside = environments.get(given) ?? confinedEnvironment(given, { temporary, home }, setup.config.sandbox);
        environments.set(given, inside);
        return withGitWrapper(inside, allowed, setup.project);
      },
      hintFor: (output) => hintFor(output, allowed, mayWrite),
      async settle() {
        if (!mayWrite) return "";
        const now = identify((await look(plan)).protect);
        const made = newcomers(before, now).filter((path) => isInAny(path, allowed.write));
        // What is set aside must count as new if a command gives it its name back.
        lastSeen.set(setup.folder, {
          plan,
          setup,
          known: new Map([...now].filter(([, path]) => !made.includes(path))),
        });
        return made.map((path) => setAside(path, setup)).join("\n");
      },
    };
  }

  return {
    prepare,
    review,
    async close() {
      sandboxes.close();
      await Promise.allSettled([...lastSeen.values()].map(({ setup }) => review(setup)));
      for (const survey of surveys.values()) survey.close();
      removeScratch(temporary);
    },
  };
}
