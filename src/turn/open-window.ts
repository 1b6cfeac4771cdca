/** Connects a context window to the rest of a turn. No other file knows its settings or its ports. */

import type { WindowPorts } from "../context/state.ts";
import { type ContextWindow, openWindow } from "../context/window.ts";
import { redact } from "../core/secrets.ts";
import { fingerprint } from "../core/text.ts";
import { writeSkip } from "../store/skip.ts";
import { openSpill } from "../store/spill.ts";
import { savedNote } from "../tools/guard.ts";
import type { Recorder } from "./recorder.ts";
import type { Toolkit } from "./toolkit.ts";
import type { Setup } from "./types.ts";

/** The window of a recorder's turn. Without `askForSummary`, it never summarises. */
export function openTurnWindow(
  setup: Setup,
  toolkit: Toolkit,
  recorder: Recorder,
  askForSummary?: WindowPorts["askForSummary"],
): ContextWindow {
  const { config, endpoint, files, model, options, secrets } = setup;
  const hasLog = options.history !== false;
  const window = openWindow(
    {
      files: hasLog ? files : undefined,
      currentTurn: recorder.turnId,
      isResumed: recorder.entries().length > 0,
      model,
      endpoint,
      isStandingModel: setup.isStandingModel,
      system: redact(toolkit.system, secrets),
      tools: toolkit.tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
      thinking: config.thinking,
      schema: options.schema,
      cacheKey: fingerprint(files.folder),
      compaction: config.compaction,
      toolOutputBytes: config.limits.tool_output_bytes,
      signal: setup.signal,
    },
    {
      record: recorder.record,
      notify: setup.notify,
      askForSummary,
      loadImage({ blob, media_type }) {
        const bytes = setup.blobs.get(blob);
        return bytes && { mediaType: media_type, base64: bytes.toString("base64") };
      },
      saveOutput(output) {
        const spill = openSpill(files.output);
        spill.write(Buffer.from(output));
        return savedNote(spill.close());
      },
      writeSkip(skip) {
        if (hasLog) writeSkip(files.skip, model, skip);
      },
    },
  );
  recorder.onRecord(window.add);
  return window;
}
