/** A conversation as Markdown, a block at a time. */
import { diffLines } from "diff";
import { describeArguments } from "../../core/describe.ts";
import type { Entry, ToolCallEntry, ToolResultEntry, UserEntry } from "../../core/entries.ts";
import { count, localTime } from "../../core/format.ts";
import { type JsonObject, parseArguments } from "../../core/json.ts";
import { ownCommandIn } from "../../core/own-command.ts";
import { redact } from "../../core/secrets.ts";
import { fenced, folded, quoted } from "./markdown.ts";

const DIFF_TIMEOUT_MS = 1000;
const SPEAKERS = new Map([
  ["heartbeat", "Heartbeat"],
  ["job", "Job"],
  ["followup", "Follow-up"],
  ["agent", "Another agent"],
  ["shell", "Your command"],
]);

/** Yields the blocks for these entries. Only the calls that wait for a result are held. */
export async function* blocksOf(entries: Iterable<Entry>, secrets: string[]): AsyncGenerator<string> {
  const open: ToolCallEntry[] = [];
  const unanswered = (): string[] => open.splice(0).map((call) => callBlock(call, undefined, secrets));
  let isReplying = false;
  for (const entry of entries) {
    if (entry.kind === "user" || entry.kind === "steer") {
      yield* unanswered();
      // A transcript keeps attached files and a command's output. Only a skill's body is left out.
      const text = (entry.kind === "user" && entry.skill?.typed) || entry.text;
      yield* messageBlocks({ ...entry, text: redact(text, secrets) });
      isReplying = false;
    } else if (entry.kind === "tool_call" || (entry.kind === "assistant" && entry.text.trim())) {
      if (!isReplying) yield "## Agent";
      isReplying = true;
      if (entry.kind === "tool_call") open.push(entry);
      else yield quoted(redact(entry.text, secrets));
    } else if (entry.kind === "tool_result") {
      const index = open.findIndex(({ id }) => id === entry.id);
      for (const call of index < 0 ? [] : open.splice(index, 1)) yield callBlock(call, entry, secrets);
    }
  }
  yield* unanswered();
}

async function* messageBlocks({ origin, time, text, images }: Omit<UserEntry, "kind">): AsyncGenerator<string> {
  yield `## ${[SPEAKERS.get(origin ?? "") ?? "You", localTime(time)].filter(Boolean).join(", ")}`;
  const own = ownCommandIn({ origin, text });
  if (own) yield fenced(`$ ${own.command}\n${own.output}`);
  else if (text.trim()) yield origin === "shell" ? fenced(text) : quoted(text);
  if (images?.length) yield `*With ${count(images.length, "image")}, not shown here.*`;
}

function callBlock(call: ToolCallEntry, result: ToolResultEntry | undefined, secrets: string[]): string {
  // Secrets are masked after parsing, because JSON can spell one in many ways, and before any text is cut short.
  const args = redact(parseArguments(call.arguments), secrets);
  const status = result ? (result.status ?? "ok").replace("_", " ") : "no result";
  const summary = `${call.name} ${describeArguments(args)}${status === "ok" ? "" : ` (${status})`}`;
  const asked = args ? argumentsBlock(call.name, args, secrets) : fenced(redact(call.arguments, secrets));
  return folded(redact(summary, secrets), asked, ...(result?.output ? [fenced(redact(result.output, secrets))] : []));
}

function argumentsBlock(tool: string, args: JsonObject, secrets: string[]): string {
  const { old, new: replacement, content, command } = args;
  if (tool === "edit_file" && typeof old === "string" && typeof replacement === "string")
    return diffBlock(old, replacement);
  if (tool === "write_file" && typeof content === "string") return fenced(signed("+", content), "diff");
  if (tool === "shell" && typeof command === "string") return fenced(command, "sh");
  // Masked once more as text, because the name of a property can be a secret too.
  return fenced(redact(JSON.stringify(args, null, 2), secrets), "json");
}

const signed = (sign: string, lines: string): string => sign + lines.replace(/\n$/, "").replaceAll("\n", `\n${sign}`);

function diffBlock(before: string, after: string): string {
  const changes = diffLines(before, after, { timeout: DIFF_TIMEOUT_MS });
  const parts = changes?.map(({ added, removed, value }) => signed(added ? "+" : removed ? "-" : " ", value));
  return fenced((parts ?? [signed("-", before), signed("+", after)]).join("\n"), "diff");
}
