/** Hands the code in calls/, and the built-in tools, just what they need of a turn's parts. */

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { HookScope } from "../calls/hooks.ts";
import type { RoundScope } from "../calls/round.ts";
import type { ToolContext } from "../core/tool.ts";
import { withFileLock } from "../store/file-lock.ts";
import { bindTool, type ChangeLog, type TurnHandle } from "./handle.ts";
import { childEnvironment } from "./held-locks.ts";
import type { TurnParts } from "./parts.ts";
import { seenOf } from "./seen-files.ts";
import type { Toolkit } from "./toolkit.ts";
import { isRestricted, type Setup } from "./types.ts";

/** What the hooks run in. */
export function hookScope({ session, folder, model, signal, options, notify }: Setup, { hooks }: Toolkit): HookScope {
  return { hooks, signal, notify, hookContext: { session, folder, model, signal, agent: options.child?.id } };
}

const outermostMissing = (folder: string): string | undefined =>
  existsSync(folder) ? undefined : (outermostMissing(dirname(folder)) ?? folder);

/** The log of the turn's own conversation, also for a sub-agent. */
export const ownChangeLog = ({ setup, recorder }: Pick<TurnParts, "setup" | "recorder">): ChangeLog => ({
  files: setup.files,
  record(changes) {
    for (const change of changes) recorder.record(change);
  },
});

/** What a built-in tool may know of the turn. */
export function turnHandle({ setup, toolkit, recorder, budget }: TurnParts): Required<TurnHandle> {
  const recordOwnChange: ToolContext["recordChange"] = (path, before, after) => {
    recorder.record({
      kind: "file_change",
      path,
      before: before ? setup.blobs.put(before) : null,
      after: setup.blobs.put(after),
      time: new Date().toISOString(),
      new_folder: outermostMissing(dirname(path)),
    });
    // The change must not outlast a power cut without the record that undoes it.
    recorder.sync();
  };
  return {
    toolNames: toolkit.tools.map(({ name }) => name),
    grants: toolkit.policy.grants,
    env: childEnvironment(setup, recorder.lockToken),
    budget,
    // A sub-agent's changes belong to the turn that it works for, which is the one that a person can undo.
    recordChange: setup.options.child?.parent.recordChange ?? recordOwnChange,
    changeLog: setup.options.child?.parent.changeLog ?? ownChangeLog({ setup, recorder }),
  };
}

/** What a round of calls runs in. */
export function roundScope(turn: TurnParts): RoundScope {
  const { setup, toolkit, window, recorder, budget } = turn;
  const { folder, session, secrets, blobs, front, options } = setup;
  const handle = turnHandle(turn);
  return {
    ...hookScope(setup, toolkit),
    folder,
    session,
    secrets,
    blobs,
    front,
    agent: options.child?.id,
    isRestricted: isRestricted(options),
    approvesAll: Boolean(options.yes),
    tools: toolkit.tools.map((tool) => bindTool(tool, handle)),
    policy: toolkit.policy,
    policies: toolkit.policies,
    env: handle.env,
    outputFolder: setup.files.output,
    outputBytes: window.outputBytes,
    instructionsFor: (path) => toolkit.instructionsFor(path, window.mostBytesOfOneText()),
    showsInstructions: window.showsInstructions,
    recordChange: handle.recordChange,
    aroundCall: (tool, run) =>
      toolkit.wrappers.reduce<typeof run>((inner, wrap) => () => wrap(tool, handle, inner), run)(),
    withFileLock: (path, work) => withFileLock(setup.runtime.paths.state, path, work, setup.signal),
    seenOf: (path) => seenOf(setup, recorder, path),
    record: recorder.record,
    sync: recorder.sync,
    emit: recorder.emit,
    countCall: budget.countCall,
  };
}
