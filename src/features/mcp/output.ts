/** What a server's tool gave, as text for the model. */
import { isDeepStrictEqual } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { parseJson } from "../../core/json.ts";
import type { ToolContext } from "../../core/tool.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../../tools/images.ts";

/** Throws the text if the server marks it as an error. */
export function outputOf({ content, structuredContent, isError }: CallToolResult, context: ToolContext): string {
  const texts = content.map((part) => textOf(part, context));
  if (structuredContent !== undefined && !isRepeated(structuredContent, content, texts))
    texts.push(JSON.stringify(structuredContent));
  if (isError) throw new Error(texts.join("\n"));
  return texts.join("\n");
}

/**
 * True if the structured content adds nothing. Most servers also give it as JSON text,
 * and some only wrap their text or their parts in an object of one field.
 */
function isRepeated(structured: unknown, content: unknown, texts: string[]): boolean {
  const fields = Object.values(structured ?? {});
  const forms = [content, ...texts, ...texts.map(parseJson)];
  return [structured, ...(fields.length === 1 ? fields : [])].some((value) =>
    forms.some((form) => isDeepStrictEqual(form, value)),
  );
}

function textOf(part: CallToolResult["content"][number], { attach }: ToolContext): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `${part.name}: ${part.uri}`;
  if (part.type === "resource")
    return "text" in part.resource ? part.resource.text : `[Binary resource ${part.resource.uri}]`;
  const bytes = Buffer.from(part.data, "base64");
  const mediaType = bytes.length <= MAX_IMAGE_BYTES ? imageTypeOf(bytes) : undefined;
  if (mediaType) attach(bytes, mediaType);
  return mediaType ? "[Image]" : `[${part.mimeType} data, which cannot be shown]`;
}
