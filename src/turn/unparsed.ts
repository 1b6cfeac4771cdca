/** Finds what a local server should have parsed out of a model's text: reasoning, and calls. */

import { ofKind } from "../core/entries.ts";
import { asArray, asObject, parseJson } from "../core/json.ts";
import type { ModelRequest, Reply } from "../core/model.ts";

const CODE = /^[ \t]*(`{3,}|~{3,})[\s\S]*?(?:^[ \t]*\1|(?![\s\S]))|(`{1,2})[^`\n]+\2/gm;
/** How the chat templates of Qwen, GLM, Llama, Mistral, DeepSeek, Kimi, MiniMax, Gemma and gpt-oss open a call. */
const CALL_OPENINGS = [
  /<(\||\w+:|[|｜]DSML[|｜])?(tool_call|function_call|tool_use)s?\|?>\s*([{[<]|[\w.:-]+\s*(<arg_key>|<\/tool_call>|[{(]))/,
  /<function=[\w.-]+>\s*[{<]/,
  /\[TOOL_CALLS\] ?(\[|[\w.-]+[[{])/,
  /<\|python_tag\|>[{\w]/,
  /<[|｜]tool[_▁]call[_▁]begin[|｜]>\s?\w/,
  /<\|channel\|>\w+ to=functions\./,
];

/** A closing tag as a template writes it: alone on its line, or with no space to part it from the text beside it. */
const END_OF_REASONING = /^<\/think>(?=[ \t]*$|[^\s.,:;])|(?<=[.!?。！？])<\/think>/m;
/** A line that is a code fence or a tag, in which a model may wrap its calls. */
const WRAPPING = /^[ \t]*(`{3,}\w*|<\/?\w+>)[ \t]*$/gm;

/** Blanks out code, in which a tag is only quoted. The length stays the same, so positions still hold. */
const withoutCode = (text: string): string => text.replace(CODE, (code) => "`".repeat(code.length));

/**
 * Some chat templates write <think> themselves, so the reply has only the closing tag. This splits the reply at that
 * tag into reasoning and text. Undefined if there is no such tag.
 */
export function withReasoningApart(reply: Reply): Reply | undefined {
  const [first, ...rest] = reply.parts;
  if (first?.kind !== "assistant" || !first.text.includes("</think>")) return undefined;
  if (parseJson(first.text) !== undefined) return undefined;
  const prose = withoutCode(first.text);
  const tag = END_OF_REASONING.exec(prose);
  if (!tag || prose.slice(0, tag.index).includes("<think>")) return undefined;
  const reasoning = { kind: "reasoning" as const, text: first.text.slice(0, tag.index).trim() };
  const text = first.text.slice(tag.index + tag[0].length).trimStart();
  return { ...reply, parts: [reasoning, ...(text ? [{ ...first, text }] : []), ...rest] };
}

/** True if the text tries to call a tool. Such a call is never run, as the text may only repeat what a file said. */
export function hasCallAsText({ parts }: Reply, { tools }: ModelRequest): boolean {
  return ofKind(parts, "assistant").some(({ text }) => {
    if (isOnlyCalls(text, tools)) return true;
    // The strings of any other JSON answer may quote tags.
    if (parseJson(text) !== undefined) return false;
    const prose = withoutCode(text);
    return CALL_OPENINGS.some((opening) => opening.test(prose));
  });
}

/** True if the text is nothing but JSON calls of offered tools: one, a list or a row of them, wrapped or not. */
function isOnlyCalls(text: string, tools: ModelRequest["tools"]): boolean {
  const list = `[${text.replace(WRAPPING, "").replace(/}\s+{/g, "},{")}]`;
  const values = asArray(parseJson(list)).flatMap((value) => asObject(value).tool_calls ?? value);
  const isCall = (value: unknown): boolean => {
    const call = asObject(asObject(value).function ?? value);
    return (
      Boolean(call.arguments ?? call.parameters) && !call.description && tools.some(({ name }) => name === call.name)
    );
  };
  return values.length > 0 && values.every(isCall);
}
