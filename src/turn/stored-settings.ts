/** The settings that a pause or a job keeps, so that another process can run its turn. */

import type { TurnSettings } from "../core/entries.ts";
import { redact } from "../core/secrets.ts";
import type { Setup } from "./types.ts";

/** All settings of a turn, for the process that goes on with it after a pause. */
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

/** The settings for a job or a follow-up. Only what options have set is kept, and the rest comes from the config then. */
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

/** Reads the settings of a pause or a job. Those of version 0.1 name no mode, as it had only ask mode. */
export const storedSettings = (settings: TurnSettings): TurnSettings => ({
  ...settings,
  widestMode: settings.widestMode ?? "ask",
});
