/** How a finished call looks in the scrollback. */
import { describeArguments, forPerson } from "../../core/describe.ts";
import type { ToolStatus } from "../../core/entries.ts";
import { count } from "../../core/format.ts";
import { inert, oneLine } from "../../core/text.ts";
import type { Chat } from "../chat.ts";
import { diffRows } from "../diff/view.ts";
import type { CallLine } from "../state/state.ts";
import { callRow } from "./call-rows.ts";
import { asLookup, describeFound, noticeableTime } from "./call-summary.ts";
import { endRows, ownCommandRows } from "./output-rows.ts";
import { printBlock } from "./print.ts";
import { lookupRow } from "./run-row.ts";
import { lineCount } from "./saved-output.ts";

interface CallResult {
  status: ToolStatus;
  output: string;
  ms?: number;
  diff?: string;
  file?: string;
}

const SHOWN_DIFF = { rows: 40, remedy: "Ctrl+O shows all" };
/** What these say when they work is of no use to a person. */
const QUIET_TOOLS = ["load_skill", "write_file", "edit_file", "memory"];

/** A finished call, with its diff or the end of its output. A read or a search that worked joins the run instead. */
export function printCall(chat: Chat, call: CallLine, { status, output, ms, diff, file }: CallResult): void {
  const { theme, screen } = chat;
  const isOk = status === "ok";
  const lines = lineCount(diff ?? output, file);
  const lookup = isOk ? asLookup(call, output, ms) : undefined;
  chat.act.keepOutput({
    label: inert(oneLine(`${call.agent ?? ""} ${call.name} ${describeArguments(call.arguments)}`, 200)),
    hint: lookup?.found ? describeFound(lookup.found) : count(lines, "line"),
    text: diff ?? output,
    isDiff: Boolean(diff),
    file,
  });
  if (lookup) {
    // The calls of several sub-agents may alternate, so each keeps its own row.
    if (call.agent) printBlock(chat, [lookupRow(chat, lookup)], "activity");
    else chat.act.joinRun(lookup);
    return;
  }
  const ending = [isOk ? "" : status.replace("_", " "), noticeableTime(ms)].filter(Boolean).join(" · ");
  const row = callRow(chat, call, isOk ? theme.good("✓") : theme.bad("✗"), ending);
  const changes = diff && diffRows(diff, screen.width(), theme, SHOWN_DIFF);
  const showsOutput =
    status === "error" || status === "denied" || (isOk && !call.agent && !QUIET_TOOLS.includes(call.name));
  const shown = call.isByPerson
    ? ownCommandRows(chat, output, lines)
    : showsOutput
      ? endRows(chat, forPerson(output), lines)
      : [];
  // A diff that was shown for approval stands just above.
  const isRepeat = diff && chat.state.lastBlock === "approval";
  printBlock(chat, [row, ...(isRepeat ? [] : changes || shown)], "activity");
}
