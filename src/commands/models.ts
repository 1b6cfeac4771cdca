import { BUILT_IN_PROVIDERS } from "../config/built-in-providers.ts";
import { DEMO, type Endpoint, findEndpoint, modelId, providerCalled } from "../config/endpoint.ts";
import { knownModel } from "../config/known-models.ts";
import { attempt, messageOf } from "../core/errors.ts";
import { columns, grouped } from "../core/format.ts";
import { listModels, type ModelInfo } from "../providers/models.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { configFlags } from "../turn/setup.ts";

type ListedModel = ModelInfo & { maxOutputTokens?: number; seesImages?: boolean };

/** The models that an endpoint's server lists, named as `--model` takes them. */
async function modelsAt(endpoint: Endpoint, { runtime, front }: Caller): Promise<ListedModel[]> {
  const listed = await listModels(endpoint, { connections: await runtime.connections(), signal: front.signal });
  return listed.map((model) => {
    const named = { ...endpoint, model: model.id };
    const { window, maxOutputTokens, seesImages } = knownModel(named) ?? {};
    return { maxOutputTokens, seesImages, ...model, id: modelId(named), window: model.window ?? window };
  });
}

/** The caller's endpoint and the models that its server lists. */
export async function serverModels(caller: Caller): Promise<{ endpoint: Endpoint; models: ListedModel[] }> {
  const endpoint = findEndpoint(await caller.runtime.loadConfig(configFlags(caller.options)), caller.runtime.env);
  return { endpoint, models: await modelsAt(endpoint, caller) };
}

/** How long a list of models waits for slow servers before it is shown without them. */
export const PATIENCE_MS = 1000;

export interface Listing {
  provider: string;
  /** Never rejects. A server that fails gives no models and a fault. */
  answer: Promise<{ models: ModelInfo[]; fault?: string }>;
}

/**
 * Asks every provider that is set up for its models, all at once and the one in use first. A provider is set up if
 * it is in use, in the config or has a key, so no local port is tried on a guess.
 */
export async function askProviders(caller: Caller): Promise<Listing[]> {
  const { env } = caller.runtime;
  const loaded = await caller.runtime.loadConfig(configFlags(caller.options));
  const names = [
    loaded.config.model ?? "",
    loaded.standingModel ?? "",
    ...Object.keys(loaded.config.providers),
    ...Object.entries(BUILT_IN_PROVIDERS).flatMap(([name, { keyVariable = "", tokenVariable = "" }]) =>
      env[keyVariable] || env[tokenVariable] ? name : [],
    ),
  ];
  const endpoints = names.flatMap((name) => attempt(() => findEndpoint(loaded, env, name)) ?? []);
  return [...new Map(endpoints.map((endpoint) => [endpoint.provider, endpoint]))].map(([provider, endpoint]) => ({
    provider,
    answer: modelsAt(endpoint, caller).then(
      (models) => ({ models }),
      (error) => ({ models: [], fault: messageOf(error) }),
    ),
  }));
}

/** `agent models`. */
export async function showModels(caller: Caller): Promise<Report> {
  const { models } = await serverModels(caller);
  return {
    data: models,
    text:
      columns(
        models.map(({ id, window, maxOutputTokens, seesImages }) => [
          id,
          window ? `${grouped(window)} tokens` : "",
          maxOutputTokens ? `${grouped(maxOutputTokens)} out` : "",
          seesImages ? "images" : "",
        ]),
      ) || "The server lists no model.",
  };
}

/** A model's name with the caller's provider before it, unless it names a provider itself. */
export async function withCurrentProvider({ runtime, options }: Caller, name: string): Promise<string> {
  const loaded = await runtime.loadConfig(configFlags(options));
  const provider = attempt(() => findEndpoint(loaded, runtime.env).provider);
  return name.includes("/") || providerCalled(name, loaded.config) || !provider || provider === DEMO
    ? name
    : `${provider}/${name}`;
}
