/**
 * Decides which of a turn's commands run in the sandbox. Nothing is loaded or started before the first of them.
 * This folder decides what a sandbox allows, and process/sandbox enforces it.
 */
import type { Policy } from "../../../policy/verdict.ts";
import type { SandboxFault } from "../../../process/sandbox/sandboxes.ts";
import { findProgram, systemFoldersFirst } from "../../../process/search-path.ts";
import { scratchFolder } from "../../../store/output-folder.ts";
import { isInside, realPath } from "../../../store/real-path.ts";
import type { Confined, Confinement } from "../../../tools/shell.ts";
import type { Runtime, Setup } from "../../../turn/types.ts";
import type { Confiner } from "./confiner.ts";

const CONFINER = "confiner";

/** The path of this process's temporary folder, which the confiner makes. */
export const temporaryOf = async (runtime: Runtime): Promise<string> =>
  (await runtime.keep("temporary folder", async () => ({ path: scratchFolder(), close() {} }))).path;

export const confinerOf = (runtime: Runtime): Promise<Confiner> =>
  runtime.keep(CONFINER, async () => (await import("./confiner.ts")).openConfiner(runtime, await temporaryOf(runtime)));

export const hasConfined = (runtime: Runtime): boolean => runtime.isKeeping(CONFINER);

/** False where there is plainly no sandbox. Only its first use proves that there is one. */
function mayHaveSandbox({ runtime, folder }: Setup): boolean {
  const isInstalled =
    process.platform === "darwin" || findProgram("bwrap", systemFoldersFirst(runtime.env)) !== undefined;
  return isInstalled && !isInside(realPath(runtime.paths.home), folder);
}

export function confinementOf(setup: Setup, policy: () => Policy): Confinement {
  /** The commands that were judged as confined. Nobody may have approved them, so they must never run outside. */
  const promised = new Set<string>();
  let hasWorked = false;

  async function prepare(): Promise<Confined | SandboxFault> {
    const prepared = await (await confinerOf(setup.runtime)).prepare(setup, policy());
    hasWorked = !("fault" in prepared);
    const outcome = setup.mode() === "read" ? "Commands cannot run" : "Commands need approval";
    if ("fault" in prepared)
      setup.warnOnce(`${outcome}, as there is no sandbox. ${prepared.fault} agent doctor gives the remedy.`);
    return prepared;
  }

  const isWanted = (unsandboxed?: boolean): boolean =>
    setup.mode() === "read" || (setup.mode() === "auto" && !unsandboxed);
  const mode = setup.mode();
  return {
    offered: mode !== "ask" && mayHaveSandbox(setup) ? mode : undefined,
    async isConfined({ command, unsandboxed }) {
      if (!isWanted(unsandboxed)) return false;
      const isConfined = hasWorked || !("fault" in (await prepare()));
      if (isConfined) promised.add(command);
      else promised.delete(command);
      return isConfined;
    },
    async enter({ command, unsandboxed }) {
      const mustBeConfined = (!unsandboxed && promised.has(command)) || setup.mode() === "read";
      if (!mustBeConfined && !isWanted(unsandboxed)) return undefined;
      const prepared = await prepare();
      if (!("fault" in prepared)) return prepared;
      if (mustBeConfined) throw new Error(`The sandbox is not available, so nothing was run. ${prepared.fault}`);
      return undefined;
    },
  };
}
