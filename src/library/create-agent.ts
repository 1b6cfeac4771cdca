/** The library: one more front end to the turn. */

import { createRuntime } from "../commands/create-runtime.ts";
import { turnOptions } from "../commands/turn-options.ts";
import { linkSignals } from "../core/abort.ts";
import type { AgentEvent } from "../core/events.ts";
import { suggest } from "../core/spelling.ts";
import { checkExtension } from "../features/extensions/feature.ts";
import type { Caller } from "../turn/caller.ts";
import { runTurn } from "../turn/turn.ts";
import type * as api from "./api.ts";

type SubAgentCommands = typeof import("../features/sub-agents/command.ts");

const AGENT_OPTIONS: (keyof api.AgentOptions)[] = [
  "config",
  "configFile",
  "env",
  "folder",
  "approve",
  "memory",
  "tools",
  "hooks",
  "policy",
];
const ASK_OPTIONS: (keyof api.AskOptions)[] = [
  "session",
  "folder",
  "signal",
  "onEvent",
  "approve",
  "yes",
  "model",
  "thinking",
  "system",
  "memory",
  "files",
  "schema",
  "maxSteps",
  "history",
  "mode",
  "readOnly",
  "tools",
];

/** A misspelt option is an error, as it could be a restriction that would then not hold. */
function checkNames(given: object, known: string[]): void {
  const stray = Object.keys(given).find((key) => !known.includes(key));
  if (stray) throw new TypeError(`"${stray}" is not an option. ${suggest(stray, known)}`);
}

/** See api.ts. What only some programs use is loaded when they first use it. */
export const createAgent: typeof api.createAgent = async (options = {}) => {
  checkNames(options, AGENT_OPTIONS);
  const { config, configFile, env = process.env, folder = process.cwd(), approve, memory, ...additions } = options;
  const runtime = createRuntime({
    config,
    configFile,
    env,
    folder,
    memory,
    extension: checkExtension(additions, "createAgent"),
  });
  await runtime.loadConfig();
  const closing = linkSignals();
  const running = new Set<Promise<unknown>>();

  /** Runs work as a caller with these options. `close` stops it and waits for it. */
  async function asCaller<T>(given: api.AskOptions, work: (caller: Caller) => Promise<T>): Promise<T> {
    checkNames(given, ASK_OPTIONS);
    const asked = turnOptions(given);
    const stop = linkSignals(closing.signal, given.signal);
    // A listener that throws must not leave a turn half done.
    const onEvent = (event: AgentEvent): unknown => (async () => given.onEvent?.(event))().catch(() => {});
    const front = { onEvent, approve: given.approve ?? approve, signal: stop.signal };
    const done = work({ runtime, options: { ...asked, folder: given.folder, schema: given.schema }, front });
    running.add(done);
    return done.finally(() => {
      running.delete(done);
      stop.unlink();
    });
  }

  const withSubAgents = <T>(
    given: api.AskOptions = {},
    work: (commands: SubAgentCommands, caller: Caller) => Promise<T>,
  ): Promise<T> => asCaller(given, async (caller) => work(await import("../features/sub-agents/command.ts"), caller));

  return {
    agents: {
      spawn: async (request, given) =>
        (await withSubAgents(given, ({ spawnAgent }, caller) => spawnAgent(caller, request))).data,
      list: async (given) => (await withSubAgents(given, ({ showAgents }, caller) => showAgents(caller))).data,
      send: (id, text, given) => withSubAgents(given, ({ sendToAgent }, caller) => sendToAgent(caller, id, text)),
      broadcast: async (text, given) =>
        (await withSubAgents(given, ({ broadcast }, caller) => broadcast(caller, text))).data,
      remove: async (id, given) =>
        void (await withSubAgents(given, ({ dismissAgent }, caller) => dismissAgent(caller, id))),
    },
    ask: (text, given = {}) =>
      asCaller(given, (caller) => runTurn(runtime, { text, files: given.files }, caller.options, caller.front)),
    steer: (text, given = {}) =>
      asCaller(given, async (caller) => (await import("../turn/send-steering.ts")).sendSteering(caller, text)),
    resume: (answer, given = {}) =>
      asCaller(given, async ({ options, front }) =>
        (await import("../turn/resume.ts")).resumeTurn(runtime, answer, options, front),
      ),
    async pending(only) {
      const { findPauses } = await import("../turn/resume.ts");
      return findPauses(runtime.paths, only).map(({ id, session, time, calls }) => ({ id, session, time, calls }));
    },
    async health() {
      const { data, isFault } = await asCaller({}, async (caller) =>
        (await import("../commands/doctor.ts")).runDoctor(caller),
      );
      return { ok: !isFault, checks: data };
    },
    async close() {
      closing.abort();
      await Promise.allSettled(running);
      await runtime.close();
    },
  };
};
