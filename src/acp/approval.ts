import type { AgentContext, PermissionOption } from "@agentclientprotocol/sdk";
import { abortable } from "../core/abort.ts";
import { messageOf } from "../core/errors.ts";
import type { ApprovalRequest } from "../core/events.ts";
import type { Runtime } from "../turn/types.ts";
import type { Updates } from "./updates.ts";

interface Asker {
  client: AgentContext;
  sessionId: string;
  runtime: Runtime;
  updates: Updates;
}

function optionsFor(rules: string[]): PermissionOption[] {
  const lasting: PermissionOption[] = [
    { optionId: "session", kind: "allow_always", name: `Allow ${rules.join(", ")} in this session` },
    { optionId: "always", kind: "allow_always", name: `Always allow ${rules.join(", ")} in this project` },
  ];
  return [
    { optionId: "once", kind: "allow_once", name: "Yes, once" },
    ...(rules.length ? lasting : []),
    { optionId: "no", kind: "reject_once", name: "No" },
  ];
}

/** Asks the person in the editor. Only a yes that was offered approves. */
export async function askEditor(
  { client, sessionId, runtime, updates }: Asker,
  request: ApprovalRequest,
  signal: AbortSignal,
): Promise<boolean> {
  const { rules, folder } = request;
  const options = optionsFor(rules);
  const asked = client.request(
    "session/request_permission",
    { sessionId, toolCall: updates.propose(request), options },
    // Withdraws the question, as an answer would no longer count.
    { cancellationSignal: signal },
  );
  const outcome = (
    await abortable(
      asked.catch(() => undefined),
      signal,
    )
  )?.outcome;
  const chosen = options.find(({ optionId }) => outcome?.outcome === "selected" && outcome.optionId === optionId);
  if (chosen?.kind === "allow_always") runtime.grants.push(...rules);
  if (chosen?.optionId === "always") {
    const { allowAlways } = await import("../commands/config.ts");
    await allowAlways(runtime, rules, folder).catch((error) =>
      updates.say(`The rule was not saved: ${messageOf(error)}`),
    );
  }
  return chosen !== undefined && chosen.kind !== "reject_once";
}
