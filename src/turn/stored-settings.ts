/** The settings that a pause or a job keeps, so that another process can run its turn. */

import type { TurnSettings } from "../core/entries.ts";
import { redact } from "../core/secrets.ts";
import type { Setup } from "./types.ts";

/** What a later turn must keep of this one's settings. */
export function settingsOf({ options, config, folder, model, runtime, mode }: Setup): TurnSettings {
  const { system, memory, access, allow, schema, chain } = options;
  return {
    folder,
    model,
    thinking: config.thinking,
    maxSteps: config.limits.max_steps,
    system,
    memory,
    access,
    // A mode that came from the config is left to the config, which may have been narrowed by then.
    mode: (options.currentMode?.() ?? options.mode) && mode(),
    widestMode: mode(),
    allow,
    schema,
    chain,
    configFile: runtime.namedConfig,
    isGuarded: runtime.isGuarded || undefined,
  };
}

/** The same for a turn that starts later: it takes the config as it is by then, except for what options have set. */
export function settingsForLater(setup: Setup): TurnSettings {
  const { model, thinking, maxSteps } = setup.options;
  const settings = settingsOf(setup);
  return {
    ...settings,
    system: redact(settings.system, setup.secrets),
    allow: redact(settings.allow, setup.secrets),
    model: model && setup.model,
    thinking,
    maxSteps,
    schema: undefined,
  };
}

/** Settings as a pause or a job has kept them. Those that name no mode were made in ask mode. */
export const storedSettings = (settings: TurnSettings): TurnSettings => ({
  ...settings,
  widestMode: settings.widestMode ?? "ask",
});
