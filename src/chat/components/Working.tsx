import { Text } from "ink";
import type { ReactNode } from "react";
import { inert, oneLine } from "../../core/text.ts";
import { fitEnd } from "../terminal/cells.ts";
import { spinnerAt } from "./spinner.ts";
import { useChat } from "./use-chat.ts";

/** The spinner, the label and a margin. */
const LABEL_CELLS = 14;

/** Says that the model is at work, with the end of its reasoning if it shows any. */
export function Working(): ReactNode {
  const { theme, now, activity, layout } = useChat();
  const line = activity.thought?.trim().split("\n").at(-1);
  const text =
    line === undefined
      ? "Working · Esc stops"
      : `Thinking: ${fitEnd(inert(oneLine(line, 400)), Math.max(1, layout.width - LABEL_CELLS))}`;
  return (
    <Text wrap="truncate">
      {theme.accent(spinnerAt(now))} {theme.dim(text)}
    </Text>
  );
}
