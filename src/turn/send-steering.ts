/** A sender's side of steering. The chat, `agent steer` and the library all call it. */

import { findSecrets } from "../config/secrets.ts";
import { AgentError } from "../core/errors.ts";
import { redact } from "../core/secrets.ts";
import type { Environment } from "../core/tool.ts";
import { findOpenMailbox, type Posted, post } from "../store/mailbox.ts";
import { descendsFrom, isThisProcess, type Owner } from "../store/owner.ts";
import type { Caller, Report } from "./caller.ts";
import { isStartedByTurn } from "./held-locks.ts";
import { sessionOf } from "./session-lock.ts";

/** Gives the person's message to the turn that is running in the session. Undefined if none is, and then nothing is kept. */
export async function sendSteering(caller: Caller, text: string): Promise<Posted | undefined> {
  if (!text.trim()) throw new AgentError("usage", "The message is empty. Say what the running turn should know.");
  return (await reachTurn(caller))?.(text);
}

/** The function that sends to the turn that is running now, if one is. It gives undefined once that turn has ended. */
export async function reachTurn(caller: Caller): Promise<((text: string) => Posted | undefined) | undefined> {
  const { env } = caller.runtime;
  const { config, files } = await sessionOf(caller);
  const open = await findOpenMailbox(files);
  if (!open) return undefined;
  if (await mayBeTheModel(env, open.owner)) {
    throw new AgentError(
      "failed",
      "Only a person can steer a turn, and this command was started by the agent. Run it in a terminal of your own.",
    );
  }
  return (text) => post(open.mailbox, redact(text, findSecrets(config, env)));
}

/** True in a command that a turn has started. A command can clear its environment, so its ancestors count too. */
const mayBeTheModel = async (env: Environment, turn: Owner): Promise<boolean> =>
  !isThisProcess(turn) && (isStartedByTurn(env) || (await descendsFrom(turn)));

/** `agent steer`. */
export async function steer(caller: Caller, text: string): Promise<Report> {
  if (await sendSteering(caller, text)) return { data: {}, text: "" };
  const { name } = await sessionOf(caller);
  throw new AgentError(
    "failed",
    `No turn is running in the session "${name}", so the message was not sent. Start one with: agent ask`,
  );
}
