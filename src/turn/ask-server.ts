/** Completes a setup with what only the key's command or the server can tell. */

import { type Endpoint, modelId } from "../config/endpoint.ts";
import type { Setup } from "./types.ts";

/** Runs the key's command, if there is one, so that its fault shows early and its key is masked from the start. */
export async function fetchKey(endpoint: Endpoint, signal?: AbortSignal): Promise<void> {
  if (endpoint.keyCommand) await (await import("../providers/key-command.ts")).commandKey(endpoint, signal);
}

/**
 * Asks the server for what the config leaves to it: the model's name, and the
 * window of one that truncates silently.
 */
export async function askServer(setup: Setup): Promise<Setup> {
  await fetchKey(setup.endpoint, setup.signal);
  if (setup.endpoint.model && (!setup.endpoint.quirks.cutsSilently || setup.endpoint.contextTokens)) return setup;
  const { reportedWindow, withModel } = await import("../providers/models.ts");
  const network = { connections: await setup.runtime.connections(), signal: setup.signal };
  const endpoint = await withModel(setup.endpoint, network);
  if (endpoint.quirks.cutsSilently) endpoint.contextTokens ??= await reportedWindow(endpoint, network);
  return { ...setup, endpoint, model: modelId(endpoint) };
}
