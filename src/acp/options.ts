/** The mode, the model and the thinking level of a session. A choice is stored with it, and never changes the config. */
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import { askProviders, PATIENCE_MS, withCurrentProvider } from "../commands/models.ts";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import { checkMode, checkThinking } from "../config/options.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { ABOUT_MODE, MODES, narrowest } from "../core/mode.ts";
import { THINKING_LEVELS } from "../core/thinking.ts";
import { sessionFiles } from "../store/paths.ts";
import type { Caller } from "../turn/caller.ts";
import { configFlags, modeOf } from "../turn/setup.ts";
import type { TurnOptions } from "../turn/types.ts";
import { readChoices, storeChoice } from "./stored-choices.ts";

export interface Choices {
  configOptions: SessionConfigOption[];
  /** The mode once more, for editors that know no options. */
  modes: SessionModeState;
}

interface SessionOptions {
  /** The caller, with what has been chosen so far. */
  caller(): Caller;
  choices(): Promise<Choices>;
  /** Changes an option, unless that leaves the session unable to run a turn. */
  choose(option: string, value: string): Promise<Choices>;
}

const plain = (values: Iterable<string>): { value: string; name: string }[] =>
  [...values].map((value) => ({ value, name: value }));

/** The model that these options lead to, with its provider. */
async function fullModel({ runtime }: Caller, options: TurnOptions): Promise<string> {
  return modelId(findEndpoint(await runtime.loadConfig(configFlags(options)), runtime.env));
}

/** The caller's options with the stored choices that still work. A mode among those options is the widest. */
async function restored(caller: Caller, folder: string): Promise<TurnOptions> {
  const { mode, model, thinking } = readChoices(folder);
  const options = { ...caller.options };
  if (mode) options.mode = narrowest(mode, options.mode);
  if (thinking)
    Object.assign(
      options,
      attempt(() => ({ thinking: checkThinking(thinking) })),
    );
  if (model) options.model = await fullModel(caller, { ...options, model }).catch(() => options.model);
  return options;
}

export async function sessionOptions(id: string, first: Caller): Promise<SessionOptions> {
  const { runtime } = first;
  const { folder } = sessionFiles(runtime.paths, id);
  let options: TurnOptions = { ...(await restored(first, folder)), currentMode: () => options.mode };
  const caller = (): Caller => ({ ...first, options });
  const models = new Set<string>();
  let listing: Promise<unknown> | undefined;

  async function listModels(): Promise<void> {
    const arrivals = (await askProviders(caller())).map(async ({ answer }) => {
      for (const { id } of (await answer).models) models.add(id);
    });
    await Promise.race([Promise.all(arrivals), sleep(PATIENCE_MS, true, { ref: false })]);
  }

  async function choicesUnder(wanted: TurnOptions): Promise<Choices> {
    const loaded = await runtime.loadConfig(configFlags(wanted));
    const model = modelId(findEndpoint(loaded, runtime.env)).replace(/\/$/, "");
    const mode = modeOf(wanted, loaded.config.mode);
    models.add(model);
    listing ??= listModels();
    await listing;
    const modes = MODES.map((name) => ({ name, description: ABOUT_MODE[name] }));
    return {
      modes: { currentModeId: mode, availableModes: modes.map((each) => ({ ...each, id: each.name })) },
      configOptions: [
        {
          type: "select",
          id: "mode",
          name: "Mode",
          category: "mode",
          currentValue: mode,
          options: modes.map((each) => ({ ...each, value: each.name })),
        },
        { type: "select", id: "model", name: "Model", category: "model", currentValue: model, options: plain(models) },
        {
          type: "select",
          id: "thinking",
          name: "Thinking",
          category: "thought_level",
          currentValue: loaded.config.thinking ?? "default",
          options: plain(["default", ...THINKING_LEVELS]),
        },
      ],
    };
  }

  async function changeFor(option: string, value: string): Promise<TurnOptions> {
    if (option === "mode") return { mode: checkMode(value) };
    if (option === "model") return { model: await withCurrentProvider(caller(), value) };
    if (option === "thinking") return { thinking: checkThinking(value) };
    throw new AgentError("usage", `There is no option "${option}". The options are mode, model and thinking.`);
  }

  return {
    caller,
    choices: () => choicesUnder(options),
    async choose(option, value) {
      const change = await changeFor(option, value);
      await choicesUnder({ ...options, ...change });
      storeChoice(folder, option, change.model ? await fullModel(first, { ...options, ...change }) : value);
      options = { ...options, ...change };
      return choicesUnder(options);
    },
  };
}
