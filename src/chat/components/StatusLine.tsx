import { Text } from "ink";
import type { ReactNode } from "react";
import { formatDuration } from "../../core/format.ts";
import { inert } from "../../core/text.ts";
import { fit, widthOf } from "../terminal/cells.ts";
import { useChat } from "./use-chat.ts";

const compact = (tokens: number): string =>
  tokens < 1000 ? `${tokens}` : `${(tokens / 1000).toFixed(tokens < 10_000 ? 1 : 0)}k`;

/** The settings and the size of the conversation, or a hint in their place. */
export function StatusLine(): ReactNode {
  const { status, work, theme, hint, now, layout } = useChat();
  if (hint) return <Text wrap="truncate">{theme.warning(hint)}</Text>;
  const { model, mode, thinking, session, tokens, window } = status;
  const used = compact(tokens) + (window ? ` (${Math.round((tokens / window) * 100)}%)` : "");
  const elapsed = work ? [formatDuration(Math.floor((now - work.started) / 1000) * 1000).replace("0ms", "0s")] : [];
  const roomy = [
    `${mode} mode`,
    `thinking ${thinking ?? "default"}`,
    `session ${session}`,
    `${used} tokens`,
    ...elapsed,
  ].join(" · ");
  const tight = [mode, thinking ?? [], session, used, elapsed].flat().join(" · ");
  const rest = ` · ${widthOf(model + roomy) + 3 <= layout.width ? roomy : tight}`;
  return (
    <Text wrap="truncate">
      {theme.accent(fit(inert(model), Math.max(12, layout.width - widthOf(rest))))}
      {theme.dim(rest)}
    </Text>
  );
}
