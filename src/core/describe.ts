/** Puts calls and pauses into words, in the same way for every front end. */
import serverNote from "../../prompts/notes/sandbox-server.md?raw";
import type { PendingCall } from "./entries.ts";
import type { ApprovalRequest, TurnResult } from "./events.ts";
import { asObject, asString, parseArguments } from "./json.ts";
import { fill, inert, oneLine } from "./text.ts";

/** The arguments that say most about a call, best first. */
const TELLING = "action command pattern query path url glob name id template file spec text prompt block".split(" ");

/** What a call is about, on one line that is safe to print: its command, its path, or failing those its arguments. */
export function describeArguments(args: unknown, length = 100): string {
  const values = asObject(typeof args === "string" ? parseArguments(args) : args);
  // An argument that is an object, such as the spec of a sub-agent, goes by its name.
  const telling = TELLING.map((name) => asString(values[name]) || asString(asObject(values[name]).name)).filter(
    Boolean,
  );
  return inert(
    oneLine(telling.slice(0, 2).join(" ") || (Object.keys(values).length ? JSON.stringify(values) : ""), length),
  );
}

/** A call's output for the person. Our notes in it are written for the model, and call that person "the user". */
export const forPerson = (output: string): string =>
  output
    .replace(/^Denied: The user said no/, "You refused")
    .replace(fill(serverNote), "It is in the sandbox, so your browser cannot reach a server there.");

/** Calls that wait for approval, exactly as they would run. */
export const describeCalls = (calls: PendingCall[]): string =>
  calls.map(({ name, arguments: args, reason }) => `  ${name} ${JSON.stringify(args)}\n    ${reason}`).join("\n");

/** The commands that answer a pause. */
export const howToAnswer = (id: string): string =>
  `Answer with: agent approve ${id}   or: agent deny ${id} --reason TEXT`;

/** The calls that a turn waits on, and how to answer. */
export function describePause({ id, calls }: NonNullable<TurnResult["pause"]>): string {
  const how = id
    ? howToAnswer(id)
    : "With --no-history there is nothing to resume. Run it again with --allow RULE, with --auto, or with --yes to approve every call.";
  return `${id ? "Paused" : "Stopped"}. These calls need approval:\n${describeCalls(calls)}\n${how}`;
}

/** The heading of a request for approval. It names the file of an edit, because the diff does not. */
export const describeRequest = ({
  title,
  agent,
  name,
  isDiff,
  arguments: args,
}: Omit<ApprovalRequest, "rules">): string =>
  inert(
    title ?? `${agent ?? "The agent"} wants to call ${name}${isDiff ? ` on ${describeArguments(args, 4096)}` : ""}`,
  );
