import { Text, useIsScreenReaderEnabled } from "ink";
import type { ReactNode } from "react";
import { SEPARATOR, statusParts } from "./status-parts.ts";
import { useChat } from "./use-chat.ts";

/** The settings and the state of the conversation, or a hint in their place. */
export function StatusLine(): ReactNode {
  const { status, work, theme, hint, now, layout } = useChat();
  const isSpoken = useIsScreenReaderEnabled();
  if (hint) return <Text wrap="truncate">{theme.warning(hint)}</Text>;
  const seconds = work && !isSpoken ? Math.floor((now - work.started) / 1000) : undefined;
  const { model, mode, ...rest } = statusParts(status, seconds, layout.width);
  const paintMode = status.mode === "ask" ? theme.dim : theme.warning;
  const parts = [theme.accent(model), paintMode(mode), theme.dim(Object.values(rest).filter(Boolean).join(SEPARATOR))];
  return <Text wrap="truncate">{parts.join(theme.dim(SEPARATOR))}</Text>;
}
