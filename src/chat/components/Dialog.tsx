import { Box, Text } from "ink";
import type { ReactNode } from "react";
import { inert } from "../../core/text.ts";
import { selectedAnswer } from "../state/question.ts";
import type { Dialog as Props } from "../state/state.ts";
import { Menu } from "./Menu.tsx";
import { QueuedMessages } from "./QueuedMessages.tsx";
import { useChat } from "./use-chat.ts";

/** An open question. Fixed answers stand with it, while a list that typing narrows stands under the field. */
export function Dialog({ title, question }: Props): ReactNode {
  const { theme, draft } = useChat();
  return (
    <Box flexDirection="column" marginTop={1}>
      <QueuedMessages />
      <Text wrap="truncate">{theme.bold(inert(title).replace(/\s/g, " "))}</Text>
      {question && <Menu items={question.items} selected={selectedAnswer(question, draft)} />}
    </Box>
  );
}
