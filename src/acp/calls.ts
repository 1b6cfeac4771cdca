/** A call, as an editor shows it. */

import type { ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { describeArguments } from "../core/describe.ts";
import { type DiffLine, parseDiff } from "../core/diff-lines.ts";
import { attempt } from "../core/errors.ts";
import { codeBlock } from "../core/format.ts";
import { asObject, asString } from "../core/json.ts";
import { newId } from "../core/text.ts";
import { toolPath } from "../store/paths.ts";

const KINDS = new Map<string, ToolKind>([
  ["read_file", "read"],
  ["load_skill", "read"],
  ["write_file", "edit"],
  ["edit_file", "edit"],
  ["search_files", "search"],
  ["search_history", "search"],
  ["shell", "execute"],
  ["process", "execute"],
  ["fetch_url", "fetch"],
]);

export const isEdit = (tool: string): boolean => KINDS.get(tool) === "edit";

interface Call {
  name: string;
  arguments: unknown;
  agent?: string;
}

/** Each call gets a new id. */
export function describeCall({ name, arguments: args, agent }: Call, folder: string): ToolCall {
  const written = KINDS.has(name) && asString(asObject(args).path);
  const path = written && attempt(() => toolPath(written, folder));
  return {
    toolCallId: newId(),
    title: [agent && `${agent}:`, name, describeArguments(args)].filter(Boolean).join(" "),
    kind: KINDS.get(name) ?? "other",
    locations: path ? [{ path }] : [],
    rawInput: args,
  };
}

export const textContent = (text: string): ToolCallContent[] =>
  text ? [{ type: "content", content: { type: "text", text: codeBlock(text) } }] : [];

/** A unified diff as the old and the new text of each changed passage. */
export function diffContent(diff: string, { locations }: Pick<ToolCall, "locations">): ToolCallContent[] {
  const path = locations?.[0]?.path;
  if (!path) return textContent(diff);
  const passages: DiffLine[][] = [[]];
  for (const line of parseDiff(diff)) {
    if (line.kind === "gap") passages.push([]);
    else if (line.kind !== "note") passages.at(-1)?.push(line);
  }
  const without = (lines: DiffLine[], kind: DiffLine["kind"]): string =>
    lines.flatMap((line) => (line.kind === kind ? [] : `${line.text}\n`)).join("");
  return passages.map((lines) => ({
    type: "diff",
    path,
    oldText: without(lines, "added") || null,
    newText: without(lines, "removed"),
  }));
}
