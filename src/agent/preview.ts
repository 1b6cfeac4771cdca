/** Shows what a turn would send, without a lock, a write or a request. */
import type { FrontEnd } from "../core/events.ts";
import { redact } from "../core/secrets.ts";
import { wireRequest } from "../providers/client.ts";
import { blobsInMemory } from "../store/blobs.ts";
import { NO_LOG } from "../store/log.ts";
import { newFitter } from "./fit.ts";
import { beforeModel } from "./hooks.ts";
import { compose, type Question } from "./message.ts";
import { mend, openTurn } from "./open.ts";
import { buildRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { setUp } from "./setup.ts";
import type { TurnOptions } from "./state.ts";
import { userEntry } from "./turn.ts";

/** The first request of a turn, as it would go on the wire. */
export async function previewRequest(
  runtime: Runtime,
  question: Question,
  options: TurnOptions,
  front: FrontEnd,
): Promise<{ url: string; body: string }> {
  const setup = await setUp(runtime, { ...options, isPreview: true }, front);
  if (!setup.endpoint.model || setup.endpoint.dialect === "ollama") {
    setup.notify("warning", "A real turn first asks this server for its model or window, and may then send less.");
  }
  const message = await compose(setup, question);
  const unsaved = blobsInMemory();
  const turn = await openTurn(
    { ...setup, blobs: { put: unsaved.put, get: (name) => unsaved.get(name) ?? setup.blobs.get(name) } },
    NO_LOG,
  );
  mend(turn.history, NO_LOG, { files: turn.files, notify() {} });
  turn.record(userEntry(turn, message));
  newFitter(turn).beforeSending();
  return redact(wireRequest(await beforeModel(turn, buildRequest(turn)), turn.endpoint), turn.secrets);
}
