/** The shell, and the commands that it leaves running, as a feature of a turn. */
import endedNote from "../../../prompts/notes/process-ended.md?raw";
import startedNote from "../../../prompts/notes/process-started.md?raw";
import serverNote from "../../../prompts/notes/sandbox-server.md?raw";
import description from "../../../prompts/tools/process.md?raw";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import type { Policy } from "../../policy/verdict.ts";
import type { BackgroundProcess } from "../../process/background.ts";
import { type Confinement, shellTool } from "../../tools/shell.ts";
import { type Feature, isRestricted, type Setup } from "../../turn/types.ts";
import type { ProcessArguments } from "./actions.ts";
import { confinementOf, confinerOf, hasConfined, temporaryOf } from "./confinement/per-turn.ts";

/** How many ended processes are remembered, of those that the model has been told about. */
const MOST_ENDED = 20;

const ownerOf = ({ session, options }: Setup): string =>
  JSON.stringify([session, options.child?.id, options.history !== false]);

const processesOf = (setup: Setup): BackgroundProcess[] =>
  setup.runtime.processes.filter(({ owner }) => owner === ownerOf(setup));

/** The shell tool of a conversation, which keeps what it leaves running. */
export const shellOf = (setup: Setup, confinement?: Confinement): Tool =>
  shellTool(
    setup.runtime.children,
    async () => {
      const [{ follow }, { stateOf }] = await Promise.all([import("./follow.ts"), import("./describe.ts")]);
      return (started, command, context, { timeoutSeconds, isCutOff }) => {
        const { processes } = setup.runtime;
        const known = processesOf(setup).filter(({ isReported }) => isReported);
        for (const old of known.slice(0, -MOST_ENDED)) processes.splice(processes.indexOf(old), 1);
        const followed = follow(
          started,
          { owner: ownerOf(setup), outputFolder: setup.files.output, command, timeoutSeconds, isCutOff },
          context,
        );
        processes.push(followed);
        const note = fill(startedNote, {
          id: followed.id,
          state: stateOf(followed),
          path: followed.path ?? "not saved",
        });
        return isCutOff ? `${note}\n${fill(serverNote)}` : note;
      };
    },
    confinement,
  );

const processTool = (setup: Setup): Tool =>
  defineTool<ProcessArguments>({
    name: "process",
    description: fill(description),
    parameters: parameters(
      {
        action: { type: "string", enum: ["read", "stop", "list"] },
        id: { type: "string" },
        wait_seconds: { type: "number" },
      },
      "action",
    ),
    effect: "internal",
    favourTail: true,
    run: async (args, { signal }) => (await import("./actions.ts")).act(processesOf(setup), args, signal),
  });

/** Notes on the processes that have ended. A note is sent in the person's role, so it must hold none of their output. */
function takeEndings(setup: Setup): string[] {
  const ended = processesOf(setup).filter(({ ending, isReported }) => ending && !isReported);
  for (const each of ended) each.isReported = true;
  return ended.map(({ id, command, ending = "" }) => fill(endedNote, { id, command, ending }));
}

export const processesFeature: Feature = {
  async contribute(setup) {
    const { runtime, options } = setup;
    let policy: Policy;
    const confinement = confinementOf(setup, () => policy);
    if (hasConfined(runtime)) await (await confinerOf(runtime)).review(setup);
    return {
      tools: [shellOf(setup, confinement), ...(isRestricted(options) ? [] : [processTool(setup)])],
      readable: [await temporaryOf(runtime)],
      onPolicy(settled) {
        policy = settled;
      },
      takeNews: () => takeEndings(setup),
      reminders: [
        {
          label: "Background processes that were still running",
          items: () => processesOf(setup).flatMap(({ id, command, ending }) => (ending ? [] : `${id} (${command})`)),
        },
      ],
    };
  },
};
