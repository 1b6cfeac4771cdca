/** Turns a reply without calls into the turn's answer. */
import schemaFault from "../../prompts/notes/schema-fault.md?raw";
import { ofKind } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import { DEEPEST_ARGUMENTS, isTooDeep, type JsonObject, parseJson } from "../core/json.ts";
import type { Reply } from "../core/model.ts";
import { fill, paragraphs } from "../core/text.ts";
import type { TurnParts } from "./parts.ts";
import type { Outcome } from "./types.ts";

const CHANCES_TO_CORRECT = 2;
/** Tells a correction from the other notes of a turn. */
const CORRECTION_START = schemaFault.slice(0, schemaFault.indexOf("{{"));

/** The answer; or undefined if it breaks the schema and the model has been told to correct it. */
export async function answer({ setup, recorder }: TurnParts, reply: Reply): Promise<Outcome | undefined> {
  const finalParts = ofKind(reply.parts, "assistant").filter(
    ({ phase, text }) => phase === "final_answer" && text.trim(),
  );
  if (!finalParts.length) throw new AgentError("failed", "The model gave no answer. Ask again, or try another model.");
  const text = paragraphs(...finalParts.map((part) => part.text.replace(/^\n+/, "").trimEnd()));
  const { schema } = setup.options;
  if (!schema) return { status: "completed", text };

  const json = /^```\w*\r?\n(.*)\n```$/s.exec(text.trim())?.[1] ?? text;
  const faults = await faultsIn(json, schema);
  if (!faults) return { status: "completed", text: json.trim() };
  const corrections = ofKind(recorder.entries(), "note").filter((note) => note.text.startsWith(CORRECTION_START));
  if (corrections.length >= CHANCES_TO_CORRECT) {
    throw new AgentError(
      "failed",
      `The answer is not valid under the schema, after ${CHANCES_TO_CORRECT} corrections. ${faults} Simplify the schema, or try another model.`,
    );
  }
  setup.notify("retry", `The answer is not valid under the schema, so it is asked for again. ${faults}`);
  recorder.record({ kind: "note", text: fill(schemaFault, { faults }) });
  return undefined;
}

async function faultsIn(json: string, schema: JsonObject): Promise<string> {
  const value = parseJson(json);
  if (isTooDeep(value)) return `It is nested more than ${DEEPEST_ARGUMENTS} levels deep, which is the limit.`;
  return value === undefined
    ? "It is not JSON."
    : (await import("../tools/json-schema.ts")).schemaFaults(schema, value);
}
