/** A message to a sub-agent is an ordinary turn on its own log, under that log's lock. */

import sharedContext from "../../prompts/shared-context.md?raw";
import subAgent from "../../prompts/sub-agent.md?raw";
import { failure } from "../agent/frame.ts";
import { isRestricted, type Turn, type TurnOptions } from "../agent/state.ts";
import { runTurn } from "../agent/turn.ts";
import type { FrontEnd, TurnResult } from "../core/events.ts";
import { fill, paragraphs } from "../core/text.ts";
import { noUsage } from "../core/usage.ts";
import { agentStore } from "../store/agents.ts";
import { agentsConfig, restore } from "./gate.ts";
import { strippedNote } from "./spawn.ts";

/** The sub-agent's result. It never throws. */
export async function sendMessage(parent: Turn, id: string, text: string): Promise<TurnResult> {
  const { onEvent, approve, diffs } = parent.front;
  // There is one `result` event, the last, and it is the parent's.
  const front: FrontEnd = {
    approve,
    diffs,
    signal: parent.signal,
    onEvent: (event) => event.type !== "result" && onEvent?.(event),
  };
  try {
    return await runTurn(parent.runtime, { text }, optionsFor(parent, id), front);
  } catch (error) {
    return { ...failure(error), usage: noUsage() };
  }
}

function optionsFor(parent: Turn, wanted: string): TurnOptions {
  const { config, options, session, folder } = parent;
  const store = agentStore(parent.files);
  const { id, spec, stripped } = restore(parent, store, wanted);
  if (stripped.length && !isRestricted(options)) parent.warnOnce(strippedNote({ id, stripped }));
  const context = agentsConfig(config).shared_context;
  const shared = Object.keys(context).length > 0 && fill(sharedContext, { context: JSON.stringify(context) });
  return {
    session,
    folder,
    model: spec.model ?? parent.model,
    thinking: spec.thinking ?? config.thinking,
    maxSteps: Math.min(spec.max_steps ?? Number.POSITIVE_INFINITY, config.limits.max_steps),
    system: paragraphs(options.system, fill(subAgent, { id }), spec.system_prompt.trim(), shared),
    memory: options.memory,
    access: options.access,
    yes: options.yes,
    origin: "agent",
    child: { id, files: store.filesOf(id), tools: spec.tools, parent },
  };
}
