/** Calls a turn's hooks in order. Each gets a copy, so that none can change what goes into the log. */
import { abortable } from "../core/abort.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import type { NoticeTopic } from "../core/events.ts";
import type { Call, HookContext, Hooks } from "../core/extension.ts";
import { isObject } from "../core/json.ts";
import type { ModelRequest } from "../core/model.ts";

/** What hooks need of their turn. */
export interface HookScope {
  hooks: Hooks[];
  hookContext: HookContext;
  signal: AbortSignal;
  notify(topic: NoticeTopic, text: string): void;
}

/** Awaits code that is not ours. It may ignore the signal, so the wait ends on an abort even if the work goes on. */
export const awaitForeign = <T>({ signal }: { signal: AbortSignal }, work: () => T): Promise<Awaited<T>> =>
  abortable((async (): Promise<Awaited<T>> => await work())(), signal);

/** The request as the hooks leave it. If one throws, nothing is sent. */
export async function beforeModel(scope: HookScope, original: ModelRequest): Promise<ModelRequest> {
  let request = original;
  for (const hooks of scope.hooks.filter((each) => each.beforeModel)) {
    const copy = structuredClone(request);
    try {
      const answer = await awaitForeign(scope, () => hooks.beforeModel?.(copy, scope.hookContext));
      request = answer && isObject(answer) ? { ...copy, ...answer } : copy;
    } catch (error) {
      scope.signal.throwIfAborted();
      throw new AgentError("failed", `A beforeModel hook stopped the request: ${messageOf(error)}`);
    }
  }
  return request;
}

/** The call as the hooks leave it, or why one of them blocks it. */
export async function beforeTool(scope: HookScope, original: Call): Promise<Call | { block: string }> {
  let call = original;
  for (const hooks of scope.hooks.filter((each) => each.beforeTool)) {
    const copy = structuredClone(call);
    try {
      const answer: unknown = await awaitForeign(scope, () => hooks.beforeTool?.(copy, scope.hookContext));
      if (isObject(answer) && answer.block !== undefined && answer.block !== false)
        return { block: String(answer.block) };
      call = {
        name: call.name,
        arguments: isObject(answer) && isObject(answer.arguments) ? answer.arguments : copy.arguments,
      };
    } catch (error) {
      scope.signal.throwIfAborted();
      return { block: `A beforeTool hook failed: ${messageOf(error)}` };
    }
  }
  return call;
}

type Watcher = "afterModel" | "afterTool" | "onResult";

/** Tells the watching hooks. One that throws costs a warning and nothing else. */
export async function tellHooks<Name extends Watcher>(
  scope: HookScope,
  name: Name,
  value: Parameters<Required<Hooks>[Name]>[0],
): Promise<void> {
  for (const hooks of scope.hooks.filter((each) => each[name])) {
    await awaitForeign(scope, () => hooks[name]?.(structuredClone(value) as never, scope.hookContext)).catch(
      (error) => {
        if (!scope.signal.aborted) scope.notify("warning", `An ${name} hook failed: ${messageOf(error)}`);
      },
    );
  }
}
