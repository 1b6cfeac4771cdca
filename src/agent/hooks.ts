/** Calls a turn's hooks in order. Each gets a copy, so that none can change what is logged behind our back. */
import { abortable } from "../core/abort.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import type { Call, Hooks } from "../core/extension.ts";
import { isObject } from "../core/json.ts";
import type { ModelRequest } from "../core/model.ts";
import type { Turn } from "./state.ts";

/** Awaits code from outside, which may ignore the signal. */
export const awaitForeign = <T>(turn: Turn, work: () => T): Promise<Awaited<T>> =>
  abortable((async (): Promise<Awaited<T>> => await work())(), turn.signal);

/** The request as the hooks leave it. If one throws, nothing is sent. */
export async function beforeModel(turn: Turn, original: ModelRequest): Promise<ModelRequest> {
  let request = original;
  for (const hooks of turn.hooks.filter((each) => each.beforeModel)) {
    const copy = structuredClone(request);
    try {
      const answer = await awaitForeign(turn, () => hooks.beforeModel?.(copy, turn.hookContext));
      request = answer && isObject(answer) ? { ...copy, ...answer } : copy;
    } catch (error) {
      turn.signal.throwIfAborted();
      throw new AgentError("failed", `A beforeModel hook stopped the request: ${messageOf(error)}`);
    }
  }
  return request;
}

/** The call as the hooks leave it, or why one of them blocks it. */
export async function beforeTool(turn: Turn, original: Call): Promise<Call | { block: string }> {
  let call = original;
  for (const hooks of turn.hooks.filter((each) => each.beforeTool)) {
    const copy = structuredClone(call);
    try {
      const answer: unknown = await awaitForeign(turn, () => hooks.beforeTool?.(copy, turn.hookContext));
      if (isObject(answer) && answer.block !== undefined && answer.block !== false)
        return { block: String(answer.block) };
      call = {
        name: call.name,
        arguments: isObject(answer) && isObject(answer.arguments) ? answer.arguments : copy.arguments,
      };
    } catch (error) {
      turn.signal.throwIfAborted();
      return { block: `A beforeTool hook failed: ${messageOf(error)}` };
    }
  }
  return call;
}

type Watcher = "afterModel" | "afterTool" | "onResult";

/** Tells the watching hooks. One that throws costs a warning and nothing else. */
export async function tellHooks<Name extends Watcher>(
  turn: Turn,
  name: Name,
  value: Parameters<Required<Hooks>[Name]>[0],
): Promise<void> {
  for (const hooks of turn.hooks.filter((each) => each[name])) {
    await awaitForeign(turn, () => hooks[name]?.(structuredClone(value) as never, turn.hookContext)).catch((error) => {
      if (!turn.signal.aborted) turn.notify("warning", `An ${name} hook failed: ${messageOf(error)}`);
    });
  }
}
