/** Asks a server which models it has, and how large their windows are. */
import { DEMO, type Endpoint } from "../config/endpoint.ts";
import { AgentError } from "../core/errors.ts";
import { readBody } from "../core/http.ts";
import { asNumber, asObject, asObjects, asString, type JsonObject, parseJson } from "../core/json.ts";
import { callEndpoint } from "./call-endpoint.ts";
import type { Connections } from "./connections.ts";
import { urlOf } from "./wire-request.ts";

export interface ModelInfo {
  id: string;
  window?: number;
}

interface Network {
  connections: Connections;
  signal?: AbortSignal;
}

const LIST_BYTES = 16 * 1024 * 1024;
const LIST_TIMEOUT_MS = 10_000;
const WINDOW_FIELDS = [
  "context_length",
  "context_window",
  "max_context_length",
  "max_model_len",
  "max_input_tokens",
  "n_ctx",
];

function fetchJson(endpoint: Endpoint, url: string, network: Network, body?: JsonObject): Promise<JsonObject> {
  // Only a request with a body may have to wait for a model to load.
  const timed = body ? endpoint : { ...endpoint, timeoutMs: Math.min(endpoint.timeoutMs, LIST_TIMEOUT_MS) };
  const call = { ...network, url, body: body && JSON.stringify(body) };
  return callEndpoint(timed, call, async (response) => asObject(parseJson(await readBody(response, LIST_BYTES))));
}

function windowOf(model: JsonObject): number | undefined {
  const fields = { ...asObject(model.meta), ...model };
  return WINDOW_FIELDS.map((name) => asNumber(fields[name])).find(Boolean);
}

/** The models that an endpoint's server lists. */
export async function listModels(endpoint: Endpoint, network: Network): Promise<ModelInfo[]> {
  if (endpoint.provider === DEMO) return [{ id: DEMO }];
  const path = endpoint.quirks.modelsPath ?? "/models";
  const { data } = await fetchJson(endpoint, urlOf(endpoint, path), network);
  return asObjects(data)
    .map((model) => ({ id: asString(model.id).replace(/^models\//, ""), window: windowOf(model) }))
    .filter(({ id }) => id);
}

/** The endpoint with a model: its own, or else the first one that its server lists for chat. */
export async function withModel(endpoint: Endpoint, network: Network): Promise<Endpoint> {
  if (endpoint.model) return endpoint;
  const model = (await listModels(endpoint, network)).find(({ id }) => !/embed/i.test(id))?.id;
  if (model) return { ...endpoint, model };
  throw new AgentError(
    "usage",
    `${endpoint.provider} lists no model. Load one there, or name it: --model ${endpoint.provider}/NAME`,
  );
}

/** The window that the server reports for the model, if it does. Never throws. */
export async function reportedWindow(endpoint: Endpoint, network: Network): Promise<number | undefined> {
  const ask = async (): Promise<number | undefined> =>
    endpoint.quirks.cutsSilently
      ? ollamaWindow(endpoint, network)
      : (await listModels(endpoint, network)).find(({ id }) => id === endpoint.model)?.window;
  return ask().catch(() => undefined);
}

/** Ollama tells the window only of a loaded model, so this loads it, as the coming request would anyway. */
async function ollamaWindow(endpoint: Endpoint, network: Network): Promise<number | undefined> {
  const api = endpoint.baseUrl.replace(/(\/v1)?$/, "/api");
  const ofLoaded = async (): Promise<number | undefined> => {
    const loaded = asObjects((await fetchJson(endpoint, `${api}/ps`, network)).models);
    return windowOf(loaded.find(({ name }) => name === endpoint.model || name === `${endpoint.model}:latest`) ?? {});
  };
  return (
    (await ofLoaded()) ?? fetchJson(endpoint, `${api}/generate`, network, { model: endpoint.model }).then(ofLoaded)
  );
}
