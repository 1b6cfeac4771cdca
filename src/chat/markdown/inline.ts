import type { MarkedToken, Token } from "marked";
import { KEPT_TOGETHER } from "../terminal/cells.ts";
import type { Theme } from "../terminal/theme.ts";

export const ENTITIES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#x27;": "'",
  "&nbsp;": " ",
};

/** Inline Markdown as styled text. A link shows its address, so that it cannot pass for another. */
export function renderInline(tokens: Token[] | undefined, theme: Theme): string {
  return ((tokens ?? []) as MarkedToken[]).map((token) => renderToken(token, theme)).join("");
}

function renderToken(token: MarkedToken, theme: Theme): string {
  // A style must end on the row where it starts.
  const inner = "tokens" in token && token.tokens ? renderInline(token.tokens, theme).replace(/\n */g, " ") : undefined;
  switch (token.type) {
    case "strong":
      return theme.bold(inner ?? "");
    case "em":
      return theme.italic(inner ?? "");
    case "del":
      return theme.hasColour && token.raw.startsWith("~~") ? theme.struck(inner ?? "") : token.raw;
    case "codespan":
      return (theme.hasColour ? theme.code(token.text) : token.raw).replaceAll(" ", KEPT_TOGETHER);
    case "link":
    case "image":
      return token.href.replace(/^mailto:/, "") === token.text || token.raw === token.text
        ? theme.underline(token.text)
        : `${theme.underline(inner ?? token.text)} ${theme.dim(`(${token.href})`)}`;
    case "br":
      return "\n";
    case "escape":
      return /[*_`|#[\]]/.test(token.text) ? token.text : token.raw;
    case "text":
      return inner ?? token.raw.replace(/&(amp|lt|gt|quot|nbsp);/g, (entity) => ENTITIES[entity] ?? entity);
    default:
      return inner ?? token.raw;
  }
}
