/** What a call is once it has been checked: valid, or refused. */
import denied from "../../prompts/notes/denied.md?raw";
import type { FileVersion, ToolCallEntry, ToolStatus } from "../core/entries.ts";
import type { JsonObject } from "../core/json.ts";
import { fill } from "../core/text.ts";
import type { Tool } from "../core/tool.ts";

export interface ValidCall {
  call: ToolCallEntry;
  tool: Tool;
  args: JsonObject;
  /** A person has approved exactly these arguments. */
  isApproved?: boolean;
  /** That person changed the arguments that the model gave. */
  isEdited?: boolean;
  /** It is a redirect within a host that was permitted, so the rules need not ask again. */
  staysOnHost?: boolean;
  /** The file that the call changes, as it was when that person was asked. */
  basis?: FileVersion;
}

/** A call that will not run, and what the model is told. */
export interface RefusedCall {
  call: ToolCallEntry;
  status: ToolStatus;
  output: string;
}

export type CheckedCall = ValidCall | RefusedCall;

/** A refusal that tells the model that the call was not allowed, and why. */
export const deny = (call: ToolCallEntry, reason: string): RefusedCall => ({
  call,
  status: "denied",
  output: fill(denied, { reason: reason.replace(/(?<![.!?])$/, ".") }),
});

export const refusedByUser = (call: ToolCallEntry, reason?: string): RefusedCall =>
  deny(call, reason ? `The user said no: ${reason}` : "The user said no.");
