/** Asks the person in the editor whether a call may run. */
import type { AgentContext, PermissionOption } from "@agentclientprotocol/sdk";
import { abortable } from "../core/abort.ts";
import { messageOf } from "../core/errors.ts";
import type { Approval, ApprovalRequest } from "../core/events.ts";
import type { Runtime } from "../turn/types.ts";
import type { Updates } from "./updates.ts";

type Approver = (request: ApprovalRequest, updates: Updates, signal: AbortSignal) => Promise<Approval>;

/** An answer can hold for later calls only if there are rules that describe them. */
function optionsFor(rules: string[]): PermissionOption[] {
  const named = rules.join(", ");
  const options: PermissionOption[] = [
    { optionId: "once", kind: "allow_once", name: "Yes, once" },
    { optionId: "session", kind: "allow_always", name: `Allow ${named} in this session` },
    { optionId: "always", kind: "allow_always", name: `Always allow ${named} in this project` },
    { optionId: "no", kind: "reject_once", name: "No" },
    { optionId: "never", kind: "reject_always", name: `No, and stop asking for ${named} in this session` },
  ];
  return options.filter(({ kind }) => rules.length || kind.endsWith("_once"));
}

/** The approval function of one session. Only a yes that was offered approves. */
export function newApprover(client: AgentContext, sessionId: string, runtime: Runtime): Approver {
  const refused = new Set<string>();

  async function ask(
    request: ApprovalRequest,
    updates: Updates,
    signal: AbortSignal,
  ): Promise<PermissionOption | undefined> {
    const options = optionsFor(request.rules);
    const toolCall = updates.propose(request);
    // A stopped turn withdraws its question. It does not wait for the editor to agree.
    const asked = client
      .request("session/request_permission", { sessionId, toolCall, options }, { cancellationSignal: signal })
      .catch(() => undefined);
    const outcome = (await abortable(asked, signal))?.outcome;
    return outcome?.outcome === "selected" ? options.find(({ optionId }) => optionId === outcome.optionId) : undefined;
  }

  return async (request, updates, signal) => {
    const { rules, folder } = request;
    const chosen = rules.some((rule) => refused.has(rule)) ? undefined : await ask(request, updates, signal);
    if (chosen?.kind === "reject_always") for (const rule of rules) refused.add(rule);
    if (chosen?.kind === "allow_always") runtime.grants.push(...rules);
    if (chosen?.optionId === "always") {
      const { allowAlways } = await import("../commands/save-config.ts");
      await allowAlways(runtime, rules, folder).catch((error) =>
        updates.say(`The rule was not saved: ${messageOf(error)}`),
      );
    }
    const approved = chosen?.kind === "allow_once" || chosen?.kind === "allow_always";
    if (request.id === undefined) updates.settle(request, approved);
    const lasting = rules.filter((rule) => refused.has(rule)).join(", ");
    return approved || { approved, reason: lasting && `${lasting} is refused for the rest of this session.` };
  };
}
