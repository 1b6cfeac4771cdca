import type { MarkedToken, Token } from "marked";
import type { Theme } from "../theme.ts";

/** Inline Markdown as styled text. A link shows its address, so that it cannot pass for another. */
export function renderInline(tokens: Token[] | undefined, theme: Theme): string {
  return ((tokens ?? []) as MarkedToken[]).map((token) => renderToken(token, theme)).join("");
}

function renderToken(token: MarkedToken, theme: Theme): string {
  const inner = "tokens" in token && token.tokens ? renderInline(token.tokens, theme) : undefined;
  switch (token.type) {
    case "strong":
      return theme.bold(inner ?? "");
    case "em":
      return theme.italic(inner ?? "");
    case "del":
      return theme.hasColour && token.raw.startsWith("~~") ? theme.struck(inner ?? "") : token.raw;
    case "codespan":
      return theme.hasColour ? theme.code(token.text) : token.raw;
    case "link":
    case "image":
      return token.href.replace(/^mailto:/, "") === token.text || token.raw === token.text
        ? theme.underline(token.text)
        : `${theme.underline(inner ?? token.text)} ${theme.dim(`(${token.href})`)}`;
    case "checkbox":
      return token.checked ? "[x] " : "[ ] ";
    case "escape":
      return token.text;
    default:
      return inner ?? token.raw;
  }
}
