/** Connects a context window to the rest of a turn. No other file knows its settings or its ports. */

import { join } from "node:path";
import { COMPACTION_DEFAULTS } from "../config/schema.ts";
import { HISTORY_BYTES, noHistory, readHistory } from "../context/history.ts";
import type { WindowPorts, WindowSettings } from "../context/settings.ts";
import { MOST_BYTES_PER_TOKEN } from "../context/size.ts";
import { type ContextWindow, openWindow } from "../context/window.ts";
import { attempt } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import { fingerprint } from "../core/text.ts";
import { levelOf } from "../core/thinking.ts";
import { removeOldSpills, saveCopy } from "../store/output-folder.ts";
import { readSkip, writeSkip } from "../store/skip.ts";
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
  const { endpoint, files, model, options } = setup;
  const hasLog = options.history !== false;
  const maxBytes = Math.max(HISTORY_BYTES, Math.ceil((endpoint.contextTokens ?? 0) * MOST_BYTES_PER_TOKEN));
  const currentTurn = recorder.entries().length ? recorder.turnId : undefined;
  let hasPruned = false;
  const window = openWindow(
    { ...windowSettings(setup, toolkit), currentTurn },
    {
      skip: hasLog ? readSkip(files.skip, model) : {},
      readHistory: (skip) => (hasLog ? readHistory(files.log, { model, skip, maxBytes }) : noHistory()),
      writeSkip(skip) {
        if (hasLog) writeSkip(files.skip, model, skip);
      },
      record: recorder.record,
      notify: setup.notify,
      askForSummary,
      loadImage({ blob, media_type }) {
        const bytes = setup.blobs.get(blob);
        return bytes && { mediaType: media_type, base64: bytes.toString("base64") };
      },
      pathOfCopy: (name) => join(files.output, name),
      saveCopies(copies) {
        const added = copies.filter(([name, text]) => saveCopy(files.output, name, text));
        // Pruning looks at every saved file, so a long turn does it only once.
        if (!added.length || hasPruned) return;
        hasPruned = true;
        attempt(() => removeOldSpills(files.output));
      },
    },
  );
  recorder.onRecord(window.add);
  return window;
}

function windowSettings(setup: Setup, { system, tools, reminders }: Toolkit): WindowSettings {
  const { config, endpoint, options } = setup;
  const { trigger_tokens, keep_tokens } = config.compaction || COMPACTION_DEFAULTS;
  return {
    model: setup.model,
    protocol: endpoint.protocol,
    callIds: endpoint.quirks.callIds,
    isStandingModel: setup.isStandingModel,
    contextTokens: endpoint.contextTokens,
    maxOutputTokens: endpoint.maxOutputTokens,
    toolOutputBytes: config.limits.tool_output_bytes,
    triggerTokens: trigger_tokens,
    keepTokens: keep_tokens,
    isCompacting: config.compaction !== false,
    isCaching: endpoint.caching,
    request: {
      system: redact(system, setup.secrets),
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
      thinking: levelOf(config.thinking),
      schema: tools.length && endpoint.quirks.schemaExcludesTools ? undefined : options.schema,
      cacheKey: fingerprint(setup.files.folder),
    },
    hasAnswerSchema: options.schema !== undefined,
    lastingTools: tools.filter(({ isLasting }) => isLasting).map(({ name }) => name),
    reminders,
  };
}
