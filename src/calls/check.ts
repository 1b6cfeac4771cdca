/** The first step for each call: find its tool, validate its arguments, and pass it to the hooks. */
import type { ToolCallEntry } from "../core/entries.ts";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/json.ts";
import { redact } from "../core/secrets.ts";
import { clip } from "../core/text.ts";
import type { Tool, UrlContext } from "../core/tool.ts";
import { hostOf } from "../policy/hosts.ts";
import { type CheckedCall, deny, type RefusedCall, type ValidCall } from "./checked-call.ts";
import { beforeTool } from "./hooks.ts";
import { type JudgeScope, verdictOn } from "./judge-call.ts";

/** What is needed of a turn to check its calls. */
export interface CheckScope extends JudgeScope {
  tools: Tool[];
  secrets: string[];
}

/** A bad call becomes an error that the model is told of. It never fails the turn. */
export async function checkCall(
  scope: CheckScope,
  call: ToolCallEntry,
  args: unknown = parseJson(call.arguments),
): Promise<CheckedCall> {
  const fault = (output: string): RefusedCall => ({ call, status: "error", output });
  const tool = scope.tools.find(({ name }) => name === call.name);
  if (!tool)
    return fault(
      `There is no tool "${clip(redact(call.name, scope.secrets), 80)}". The tools are: ${scope.tools.map(({ name }) => name).join(", ") || "none"}.`,
    );
  const { faultsIn, readArguments } = await import("./arguments.ts");
  try {
    const meant = readArguments(tool, args, redact(call.arguments, scope.secrets));
    if (typeof meant === "string") return fault(meant);
    const hooked = await beforeTool(scope, { name: tool.name, arguments: meant });
    if ("block" in hooked) return deny(call, hooked.block);
    const afterHooks = hooked.arguments === meant ? "" : faultsIn(tool, hooked.arguments);
    return afterHooks
      ? fault(`A hook gave ${tool.name} wrong arguments. ${afterHooks}`)
      : { call, tool: judgingRedirects(scope, { call, tool, args: hooked.arguments }), args: hooked.arguments };
  } catch (error) {
    scope.signal.throwIfAborted();
    return fault(`The schema of ${tool.name} cannot be used: ${messageOf(error)}`);
  }
}

/** The call's tool. If the call is about a URL, the tool runs with a way to have each redirect judged. */
function judgingRedirects(scope: CheckScope, { call, tool, args }: ValidCall): Tool {
  if (!("url" in (tool.subject?.(args) ?? {}))) return tool;
  const refusalOfRedirect: UrlContext["refusalOfRedirect"] = async (from, to) => {
    const next = { ...args, url: to.href };
    const hooked = await beforeTool(scope, { name: tool.name, arguments: next });
    if ("block" in hooked) return hooked.block;
    const staysOnHost = hostOf(from) === hostOf(to);
    const { decision, reason } = await verdictOn(scope, { call, tool, args: next, staysOnHost });
    if (decision === "deny") return reason;
    const isSettled = decision === "allow" && hooked.arguments.url === to.href;
    return isSettled ? undefined : `Call ${tool.name} with that URL to ask for it.`;
  };
  return { ...tool, run: (given, context) => tool.run(given, Object.assign(context, { refusalOfRedirect })) };
}
