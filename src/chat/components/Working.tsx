import { Text } from "ink";
import type { ReactNode } from "react";
import { inert, oneLine } from "../../core/text.ts";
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
      : `Thinking: ${inert(oneLine(line, 400)).slice(LABEL_CELLS - layout.width)}`;
  return (
    <Text wrap="truncate">
      {theme.accent(spinnerAt(now))} {theme.dim(text)}
    </Text>
  );
}
