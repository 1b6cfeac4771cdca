/** Shows what a turn would send, without a lock, a write or a request. */

import { beforeModel } from "../calls/hooks.ts";
import type { FrontEnd } from "../core/events.ts";
import { redact } from "../core/secrets.ts";
import { wireRequest } from "../providers/wire-request.ts";
import { blobsInMemory } from "../store/blobs.ts";
import { NO_LOG } from "../store/log.ts";
import { refusalsOf } from "../store/refusals.ts";
import { compose, type Question } from "./message.ts";
import { openTurnWindow } from "./open-window.ts";
import { openRecorder } from "./recorder.ts";
import { repairsFor, turnToRepair } from "./repair.ts";
import { hookScope } from "./scopes.ts";
import { setUp } from "./setup.ts";
import { gatherToolkit } from "./toolkit.ts";
import type { Runtime, TurnOptions } from "./types.ts";
import { situationOf, userEntry } from "./user-entry.ts";

/** The first request of a turn, as it would go on the wire. */
export async function previewRequest(
  runtime: Runtime,
  question: Question,
  options: TurnOptions,
  front: FrontEnd,
): Promise<{ url: string; body: string }> {
  const setup = await setUp(runtime, { ...options, isPreview: true }, front);
  if (!setup.endpoint.model || setup.endpoint.quirks.cutsSilently) {
    setup.notify("warning", "A real turn first asks this server for its model or window, and may then send less.");
  }
  const message = await compose(setup, question);
  const unsaved = blobsInMemory();
  const blobs = { put: unsaved.put, get: (name: string) => unsaved.get(name) ?? setup.blobs.get(name) };
  const unsaving = { ...setup, blobs };
  const toolkit = await gatherToolkit(setup);
  const recorder = openRecorder(setup, NO_LOG);
  const window = openTurnWindow(unsaving, toolkit, recorder);
  const last = turnToRepair(setup);
  recorder.record(...repairsFor(last, [], { files: setup.files, notify() {} }));
  recorder.record({ ...userEntry(unsaving, recorder.turnId, message), ...(await situationOf(setup, last)) });
  const request = await beforeModel(hookScope(setup, toolkit), await window.nextRequest());
  return redact(wireRequest(request, setup.endpoint, refusalsOf(runtime.paths, setup.endpoint)), setup.secrets);
}
