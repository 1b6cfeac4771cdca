/** The mode, the model and the thinking level of a session. A choice is stored with it, and never changes the config. */
import { setTimeout as sleep } from "node:timers/promises";
import type { SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import { askProviders, PATIENCE_MS, withCurrentProvider } from "../commands/models.ts";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import type { LoadedConfig } from "../config/load.ts";
import { checkMode, checkThinking } from "../config/options.ts";
import { AgentError, attempt } from "../core/errors.ts";
import { ABOUT_MODE, MODES, type Mode, narrowest } from "../core/mode.ts";
import { THINKING_CHOICES } from "../core/thinking.ts";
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

/** The options as an editor lists them. */
function choicesOf(
  { mode, model, thinking }: { mode: Mode; model: string; thinking: string },
  models: string[],
): Choices {
  const plain = (values: string[]): { value: string; name: string }[] =>
    values.map((value) => ({ value, name: value }));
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
        currentValue: thinking,
        options: plain([...THINKING_CHOICES]),
      },
    ],
  };
}

/** The options of a session. They start as the caller's, with the stored choices that still work. */
export function sessionOptions(id: string, first: Caller, atOpening: LoadedConfig): SessionOptions {
  const { runtime } = first;
  const { folder } = sessionFiles(runtime.paths, id);
  const options: TurnOptions = { ...first.options, currentMode: () => options.mode };
  const caller = (): Caller => ({ ...first, options: { ...options } });
  /** A model's name with its provider. Throws if it cannot be used. */
  const fullName = (loaded: LoadedConfig, name?: string): string => modelId(findEndpoint(loaded, runtime.env, name));
  const models = new Set<string>();
  let listing: Promise<void> | undefined;

  const stored = readChoices(folder);
  // A mode that was given as a flag is the widest that a stored one can bring back.
  if (stored.mode) options.mode = narrowest(stored.mode, options.mode);
  if (stored.thinking) attempt(() => Object.assign(options, { thinking: checkThinking(stored.thinking) }));
  if (stored.model) options.model = attempt(() => fullName(atOpening, stored.model)) ?? options.model;

  /** The config without the choices, which are laid over it afterwards. So one load serves before and after a change. */
  const loadConfig = (): Promise<LoadedConfig> =>
    runtime.loadConfig(configFlags({ ...options, model: undefined, thinking: undefined }));

  async function listModels(): Promise<void> {
    const arrivals = (await askProviders(caller())).map(async ({ answer }) => {
      for (const { id } of (await answer).models) models.add(id);
    });
    await Promise.race([Promise.all(arrivals), sleep(PATIENCE_MS, true, { ref: false })]);
  }

  async function choicesUnder(loaded: LoadedConfig): Promise<Choices> {
    // A server that has only one model needs no name for it.
    const model = fullName(loaded, options.model).replace(/\/$/, "");
    models.add(model);
    listing ??= listModels();
    await listing;
    const thinking = options.thinking ?? loaded.config.thinking ?? "default";
    return choicesOf({ mode: modeOf(options, loaded.config.mode), model, thinking }, [...models]);
  }

  async function changeFor(option: string, value: string): Promise<TurnOptions> {
    if (option === "mode") return { mode: checkMode(value) };
    if (option === "thinking") return { thinking: checkThinking(value) };
    // The listed names all have their provider. Only one that was typed may need it added.
    if (option === "model") return { model: value.includes("/") ? value : await withCurrentProvider(caller(), value) };
    throw new AgentError("usage", `There is no option "${option}". The options are mode, model and thinking.`);
  }

  return {
    caller,
    choices: async () => choicesUnder(await loadConfig()),
    async choose(option, value) {
      const change = await changeFor(option, value);
      const loaded = await loadConfig();
      const model = fullName(loaded, change.model ?? options.model);
      storeChoice(folder, option, option === "model" ? model : value);
      Object.assign(options, change);
      return choicesUnder(loaded);
    },
  };
}
