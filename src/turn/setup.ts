/** The part of a turn before the lock: a fault found here has asked no model and stored nothing. */

import { statSync } from "node:fs";
import { findEndpoint, modelId } from "../config/endpoint.ts";
import { findSecrets } from "../config/secrets.ts";
import { AgentError, attempt } from "../core/errors.ts";
import type { AgentEvent, FrontEnd } from "../core/events.ts";
import { DEEPEST_ARGUMENTS, isTooDeep } from "../core/json.ts";
import { type Mode, narrowest } from "../core/mode.ts";
import { blobsIn, blobsInMemory } from "../store/blobs.ts";
import { scratchFolder } from "../store/output-folder.ts";
import { checkName, sessionFiles } from "../store/paths.ts";
import { realPath } from "../store/real-path.ts";
import { refuseIfNested } from "./held-locks.ts";
import { emitTo } from "./recorder.ts";
import { type ConfigFlags, isRestricted, type Runtime, type Setup, type TurnOptions } from "./types.ts";

/** Nobody watches these turns, so they get fewer rounds unless the person has set a limit. */
const BACKGROUND_ORIGINS = ["heartbeat", "job", "followup"];
const BACKGROUND_STEPS = 50;

/** A turn's options as the top layer of the config. */
export const configFlags = ({ model, thinking, session, maxSteps, folder }: TurnOptions): ConfigFlags => ({
  folder,
  model,
  thinking,
  session,
  limits: maxSteps === undefined ? undefined : { max_steps: maxSteps },
});

/** The mode that a turn with these options is in now. */
export const modeOf = (options: TurnOptions, configured: Mode): Mode =>
  isRestricted(options) ? "read" : narrowest(options.currentMode?.() ?? options.mode ?? configured, options.widestMode);

/** Loads the config afresh and settles the model, the session and the folder. */
export async function setUp(
  given: Runtime,
  options: TurnOptions,
  front: FrontEnd,
  { needsFolder = true } = {},
): Promise<Setup> {
  const runtime = options.configFile ? given.withConfig(options.configFile) : given;
  if (options.isGuarded && !runtime.isGuarded) {
    throw new AgentError(
      "usage",
      "This turn belongs to a program that restricts it in code, so only that program can go on with it.",
    );
  }
  const loaded = await runtime.loadConfig(configFlags(options));
  const { config, standingModel } = loaded;
  const isInBackground = options.origin && BACKGROUND_ORIGINS.includes(options.origin);
  if (isInBackground && loaded.sourceOf(["limits", "max_steps"]) === "default")
    config.limits.max_steps = BACKGROUND_STEPS;
  const stored = options.child?.files ?? sessionFiles(runtime.paths, config.session);
  const files = options.history === false ? { ...stored, output: scratchFolder() } : stored;
  if (options.history !== false) refuseIfNested(runtime.env, files);
  const endpoint = findEndpoint(loaded, runtime.env);
  const standing = options.model ? attempt(() => findEndpoint(loaded, runtime.env, standingModel ?? "")) : endpoint;
  const folder = realPath(options.folder ?? runtime.folder);
  if (needsFolder && !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new AgentError("usage", `The working folder ${folder} does not exist. Create it, or work in another.`);
  }
  if (options.memory !== undefined) checkName(options.memory, "a memory scope");
  if (isTooDeep(options.schema))
    throw new AgentError(
      "usage",
      `The schema may be nested at most ${DEEPEST_ARGUMENTS} levels deep. Flatten it with $defs.`,
    );
  const flaw = options.schema !== undefined && (await import("../tools/json-schema.ts")).flawIn(options.schema);
  if (flaw) throw new AgentError("usage", `The schema cannot be used: ${flaw}.`);
  const secrets = findSecrets(config, runtime.env);
  const emit = (event: AgentEvent): void => emitTo({ front, secrets, options }, event);
  const mode = (): Mode => modeOf(options, config.mode);
  // A turn that starts in read mode is offered no other tools, so it stays in that mode.
  const startsReading = mode() === "read" && !isRestricted(options);
  const setup: Setup = {
    runtime,
    options: startsReading ? { ...options, access: "read" } : options,
    mode: startsReading ? () => "read" : mode,
    front,
    config,
    sourceOf: loaded.sourceOf,
    endpoint,
    model: modelId(endpoint),
    isStandingModel: standing !== undefined && modelId(standing) === modelId(endpoint),
    session: config.session,
    files,
    folder,
    project: loaded.project,
    projectKeys: loaded.projectKeys,
    secrets,
    blobs: options.history === false ? blobsInMemory() : blobsIn(files.blobs),
    signal: front.signal ?? new AbortController().signal,
    notify: (topic, text) => emit({ type: "notice", topic, text }),
    warnOnce(text) {
      if (!runtime.warnings.has(text)) emit({ type: "notice", topic: "warning", text });
      runtime.warnings.add(text);
    },
  };
  for (const warning of loaded.warnings) setup.warnOnce(warning);
  return setup;
}
