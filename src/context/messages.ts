/** Makes the messages of a request from steps. Whatever they hold, every server accepts the result. */

import goOn from "../../prompts/notes/continue.md?raw";
import folderChanged from "../../prompts/notes/folder-changed.md?raw";
import gitNote from "../../prompts/notes/git.md?raw";
import piped from "../../prompts/notes/piped.md?raw";
import unanswered from "../../prompts/notes/unanswered.md?raw";
import type { ImageRef, ReplyPart, ToolCallEntry, UserEntry } from "../core/entries.ts";
import { count, localDay } from "../core/format.ts";
import { parseArguments, sendableJson } from "../core/json.ts";
import type { Image, Message } from "../core/model.ts";
import { type Round, type Step, standIns } from "../core/rounds.ts";
import { fill, fingerprint, paragraphs } from "../core/text.ts";

interface Audience {
  /** The form that a call's id must have, if this server has a rule of its own. */
  callIds?: RegExp;
  /** The model that gets its own numbered ids back. */
  model?: string;
  /** The image, or undefined if it is gone or the model cannot see. */
  loadImage(image: ImageRef): Image | undefined;
}

/** The messages for these steps. `preface` opens the first one. The same steps always give the same bytes. */
export function toMessages(steps: readonly Step[], audience: Audience, preface = ""): Message[] {
  const messages: Message[] = [];
  const wireId = uniqueIds(audience.callIds);
  let day: string | undefined;
  let folder: string | undefined;
  let branch: string | undefined;
  let awaitsReply = false;

  function tell(text: string, images: Image[] = []): void {
    const previous = messages.at(-1);
    // Some chat templates refuse two user messages in a row.
    if (previous?.role !== "user") messages.push({ role: "user", text, images });
    else Object.assign(previous, { text: paragraphs(previous.text, text), images: [...previous.images, ...images] });
  }

  if (preface) tell(preface);
  for (const step of steps) {
    if (step.kind === "round") {
      messages.push(...roundMessages(step, audience, wireId));
      awaitsReply &&= messages.at(-1)?.role === "user";
      continue;
    }
    if (step.kind === "user" && awaitsReply) tell(fill(unanswered));
    if (step.kind === "user") awaitsReply = step.origin !== "shell";
    const stepDay = step.kind === "user" ? localDay(step.time) : "";
    const dateLine = day !== undefined && stepDay && stepDay !== day && `[Date: ${stepDay}]`;
    day = stepDay || day;
    const stepFolder = step.kind === "user" ? step.folder : undefined;
    const folderLine =
      folder && stepFolder && stepFolder !== folder && fill(folderChanged, { folder: stepFolder, earlier: folder });
    folder = stepFolder ?? folder;
    const { text, images } = withImages(
      step.text.trim() ? step.text : "(empty)",
      step.kind === "user" ? step.images : [],
      audience,
    );
    const gitLine = step.kind === "user" && gitFacts(step, branch);
    if (step.kind === "user") branch = step.branch;
    tell(paragraphs(dateLine, folderLine, gitLine, text, step.kind === "user" && step.isPiped && fill(piped)), images);
  }
  if (messages.at(-1)?.role === "assistant") tell(fill(goOn));
  return messages;
}

/** Says what is new: another branch than that of the message before, or a fresh count of changes. */
function gitFacts({ branch, uncommitted }: UserEntry, earlier: string | undefined): string | undefined {
  if (!branch || (branch === earlier && uncommitted === undefined)) return undefined;
  const changes = uncommitted ? `, ${count(uncommitted, "path")} with uncommitted changes` : ", nothing uncommitted";
  return fill(gitNote, { facts: `on ${branch}${uncommitted === undefined ? "" : changes}` });
}

function roundMessages(round: Round, audience: Audience, wireId: WireId): Message[] {
  const said = round.parts.filter((part) => part.kind !== "assistant" || part.text.trim());
  const firstCall = said.findIndex(({ kind }) => kind === "tool_call");
  // Servers refuse text after a call, and reasoning that nothing follows.
  if (firstCall >= 0 && said.findLastIndex(({ kind }) => kind === "assistant") > firstCall) {
    said.sort((a, b) => Number(a.kind === "tool_call") - Number(b.kind === "tool_call"));
  }
  while (said.at(-1)?.kind === "reasoning") said.pop();
  if (!said.length) return [];

  const isOwn = Boolean(audience.model) && round.usage?.model === audience.model;
  const ids = round.calls.map(({ call }) => wireId(call.id, isOwn));
  let next = 0;
  const parts = said.map((part): ReplyPart => (part.kind === "tool_call" ? validCall(part, ids[next++] ?? "") : part));
  const missing = standIns(round);
  const results = round.calls.map(({ result = missing.shift() }, index) => {
    const { text, images } = withImages(
      result?.output.trim() ? result.output : "(no output)",
      result?.images,
      audience,
    );
    return { id: ids[index] ?? "", output: text, images, isError: (result?.status ?? "ok") !== "ok" };
  });
  return results.length
    ? [
        { role: "assistant", parts },
        { role: "tool", results },
      ]
    : [{ role: "assistant", parts }];
}

/** A call is sent again with every request, so it is checked only once. */
const validCalls = new WeakMap<ToolCallEntry, ToolCallEntry>();

function validCall(call: ToolCallEntry, id: string): ToolCallEntry {
  const known = validCalls.get(call);
  if (known?.id === id) return known;
  const name = call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
  const text = parseArguments(call.arguments) ? sendableJson(call.arguments.toWellFormed()) : "{}";
  const valid = { ...call, id, name, arguments: text };
  validCalls.set(call, valid);
  return valid;
}

function withImages(text: string, refs: ImageRef[] | undefined, audience: Audience): { text: string; images: Image[] } {
  const images = (refs ?? []).flatMap((ref) => audience.loadImage(ref) ?? []);
  return { text: paragraphs(text, images.length < (refs?.length ?? 0) && "[An image here cannot be shown.]"), images };
}

type WireId = (id: string, isOwn: boolean) => string;

const USUAL_ID = /^[\w-]{1,40}$/;
/** Kimi reads the tool's name from an id of this form, and imitates the ids that it is shown. */
const NUMBERED_ID = /^(functions\.[\w-]+:)\d+$/;

/** Keeps an id that the server can take and has not seen; any other gets a stable one that suits every server. */
function uniqueIds(acceptable = USUAL_ID): WireId {
  const used = new Set<string>();
  return (original, isOwn) => {
    const stem = isOwn && NUMBERED_ID.exec(original)?.[1];
    let id = original;
    if (stem) for (let number = used.size; used.has(id); number++) id = `${stem}${number}`;
    else while (!acceptable.test(id) || used.has(id)) id = fingerprint(`${id} ${used.size}`);
    used.add(id);
    return id;
  };
}
