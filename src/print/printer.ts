/** Shows a turn the Unix way: the answer on stdout, and all else on stderr. */
import { describeArguments, describePause, forPerson } from "../core/describe.ts";
import type { AgentEvent, NoticeTopic, TurnResult } from "../core/events.ts";
import { formatDuration } from "../core/format.ts";
import { inert, oneLine, paragraphs } from "../core/text.ts";
import { newScreen } from "./screen.ts";

export interface PrintOptions {
  json?: boolean;
  quiet?: boolean;
  /** The answer is printed at the end and not streamed, as when it must be checked first. */
  isWhole?: boolean;
}

/** What the person must learn even with `--quiet`. */
const ALWAYS_SHOWN: NoticeTopic[] = ["warning", "input", "trim", "memory"];

/** The event callback for a command that runs a turn. */
export function newPrinter(options: PrintOptions): (event: AgentEvent) => void {
  if (options.json) {
    return (event) => {
      process.stdout.write(`${JSON.stringify(event)}\n`);
      if (event.type === "result") explainEnding(event);
    };
  }
  const streams = process.stdout.isTTY && !options.quiet && !options.isWhole;
  const screen = newScreen(Boolean(streams));
  /** The label of each call, to print with its result. */
  const calls = new Map<string, string>();
  /** What the model says between calls has gone to stderr piece by piece, so it is not printed again whole. */
  let streamsCommentary = false;
  /** Only the last answer goes to stdout. If steering makes the turn go on, this earlier one is shown on stderr. */
  let heldAnswer = "";

  function progress(event: AgentEvent): void {
    const from = event.agent ? `${event.agent}: ` : "";
    if (event.type === "tool_call") {
      const label = `${from}${inert(oneLine(event.name, 64))} ${describeArguments(event.arguments)}`.trimEnd();
      calls.set(from + event.id, label);
      screen.activity(label);
    } else if (event.type === "tool_result") {
      const ending =
        event.status === "ok"
          ? formatDuration(event.ms)
          : inert(oneLine(`${event.status === "error" ? "error: " : ""}${causeIn(forPerson(event.output))}`, 100));
      screen.note(`· ${calls.get(from + event.id)} (${ending})`);
    } else if (event.agent) {
      return;
    } else if (event.type === "steer") {
      if (heldAnswer) screen.note(inert(heldAnswer));
      heldAnswer = "";
      screen.note(`› ${inert(event.text)}`);
    } else if (event.type === "turn_start" || event.type === "reasoning_delta") {
      screen.activity(event.type === "turn_start" ? event.model : "thinking");
    } else if (event.type === "text_delta" && (streams || event.phase === "commentary")) {
      streamsCommentary = !streams;
      screen.stream(inert(event.text));
    } else if (event.type === "message" || event.type === "discard") {
      const isUnshown = event.type === "message" && event.phase === "commentary" && !streams && !streamsCommentary;
      if (isUnshown) screen.note(inert(event.text.trim()));
      if (event.type === "message" && event.phase === "final_answer" && !streams)
        heldAnswer = paragraphs(heldAnswer, event.text.trim());
      screen.settle();
      if (event.type === "discard" && streams) screen.note("(That reply broke off.)");
    } else if (event.type === "usage") {
      streamsCommentary = false;
    }
  }

  function finish(result: TurnResult): void {
    const { text } = result;
    screen.settle();
    if (text && !streams) process.stdout.write(`${process.stdout.isTTY ? inert(text) : text}\n`);
    explainEnding(result);
  }

  return (event) => {
    if (event.type === "result") finish(event);
    else if (event.type === "notice" && (!options.quiet || ALWAYS_SHOWN.includes(event.topic)))
      screen.note(`agent: ${inert(event.text)}`);
    else if (!options.quiet) progress(event);
  };
}

function explainEnding({ pause, error }: TurnResult): void {
  if (pause) process.stderr.write(`${inert(describePause(pause))}\n`);
  if (error) process.stderr.write(`agent: ${inert(error.message)}\n`);
}

/** A command's output ends with its status in brackets. Any other failure starts with its cause. */
function causeIn(output: string): string {
  const lines = output.trim().split("\n");
  return (/^\[.*\]$/.test(lines.at(-1) ?? "") ? lines.at(-1) : lines[0]) ?? "";
}
