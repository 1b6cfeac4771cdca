/** A message to a sub-agent is an ordinary turn on its own log, under that log's lock. */

import sharedContext from "../../../prompts/shared-context.md?raw";
import subAgent from "../../../prompts/sub-agent.md?raw";
import type { FrontEnd, TurnResult } from "../../core/events.ts";
import { fill, paragraphs } from "../../core/text.ts";
import { noUsage } from "../../core/usage.ts";
import { failure } from "../../turn/failure.ts";
import type { TurnHandle } from "../../turn/handle.ts";
import { runTurn } from "../../turn/turn.ts";
import { isRestricted, type Setup, type TurnOptions } from "../../turn/types.ts";
import { agentsConfig, readmit } from "./gate.ts";
import { strippedNote } from "./spawn.ts";
import { agentStore } from "./storage.ts";

/** Who sends a message. The turns that share an `id` are undone together. */
export interface Sender {
  setup: Setup;
  parent: TurnHandle;
  id: string;
}

/** The sub-agent's result. It never throws. */
export async function messageAgent(sender: Sender, id: string, text: string): Promise<TurnResult> {
  const { setup } = sender;
  const { onEvent, approve, diffs } = setup.front;
  // There is one `result` event, the last, and it is the parent's.
  const front: FrontEnd = {
    approve,
    diffs,
    signal: setup.signal,
    onEvent: (event) => event.type !== "result" && onEvent?.(event),
  };
  try {
    return await runTurn(setup.runtime, { text }, optionsFor(sender, id), front);
  } catch (error) {
    return { ...failure(error), usage: noUsage() };
  }
}

function optionsFor({ setup, parent, id: sender }: Sender, wanted: string): TurnOptions {
  const { config, options, session, folder } = setup;
  const store = agentStore(setup.files);
  const { id, spec, stripped } = readmit({ setup, toolNames: parent.toolNames }, store, wanted);
  if (stripped.length && !isRestricted(options)) setup.warnOnce(strippedNote({ id, stripped }));
  const context = agentsConfig(config).shared_context;
  const shared = Object.keys(context).length > 0 && fill(sharedContext, { context: JSON.stringify(context) });
  return {
    session,
    folder,
    model: spec.model ?? setup.model,
    thinking: spec.thinking ?? config.thinking,
    maxSteps: Math.min(spec.max_steps ?? Number.POSITIVE_INFINITY, config.limits.max_steps),
    system: paragraphs(options.system, fill(subAgent, { id }), spec.system_prompt.trim(), shared),
    memory: options.memory,
    access: options.access,
    currentMode: setup.mode,
    allow: options.allow,
    yes: options.yes,
    origin: "agent",
    child: { id, files: store.filesOf(id), tools: spec.tools, parent, sender },
  };
}
