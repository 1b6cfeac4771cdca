import { DEMO, type Endpoint, findEndpoint, modelId, providerCalled } from "../config/endpoint.ts";
import { attempt } from "../core/errors.ts";
import { columns, grouped } from "../core/format.ts";
import { listModels, type ModelInfo } from "../providers/models.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { configFlags } from "../turn/setup.ts";

/** The caller's endpoint and the models that its server lists, named as `--model` takes them. */
export async function serverModels({
  runtime,
  options,
  front,
}: Caller): Promise<{ endpoint: Endpoint; models: ModelInfo[] }> {
  const loaded = await runtime.loadConfig(configFlags(options));
  const endpoint = findEndpoint(loaded, runtime.env);
  const listed = await listModels(endpoint, { connections: await runtime.connections(), signal: front.signal });
  return { endpoint, models: listed.map((model) => ({ ...model, id: modelId({ ...endpoint, model: model.id }) })) };
}

/** `agent models`. */
export async function showModels(caller: Caller): Promise<Report> {
  const { models } = await serverModels(caller);
  return {
    data: models,
    text:
      columns(models.map(({ id, window }) => [id, window ? `${grouped(window)} tokens` : ""])) ||
      "The server lists no model.",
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
