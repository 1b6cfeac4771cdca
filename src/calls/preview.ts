/** What a call would do, worked out before it runs. */
import type { FileVersion } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import type { ApprovalRequest } from "../core/events.ts";
import type { JsonObject } from "../core/json.ts";
import type { Tool } from "../core/tool.ts";
import type { ValidCall } from "./checked-call.ts";

/** The change that a call would make; undefined if it is not that kind of call or is going to fail. */
export const diffOf = async (
  tool: Pick<Tool, "diff" | "subject"> | undefined,
  args: JsonObject,
  folder: string,
): Promise<string | undefined> => tool?.diff?.(args, folder).catch(() => undefined);

/** The file that a call would change, as it is now. */
export const basisOf = ({ tool, args }: ValidCall, folder: string): FileVersion | undefined =>
  attempt(() => tool.basis?.(args, folder));

/** What a person is shown of a call: its diff, its command, its URL, or else its arguments. */
export async function detailOf(
  tool: Pick<Tool, "diff" | "subject"> | undefined,
  args: JsonObject,
  folder: string,
): Promise<Pick<ApprovalRequest, "detail" | "isDiff">> {
  const diff = await diffOf(tool, args, folder);
  const subject = tool?.subject?.(args);
  if (subject && "url" in subject) return { detail: subject.url, isDiff: false };
  return {
    detail: diff || (subject && "command" in subject ? subject.command : JSON.stringify(args, null, 2)),
    isDiff: Boolean(diff),
  };
}
