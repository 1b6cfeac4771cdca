import { Box, Text } from "ink";
import type { ReactNode } from "react";
import { count } from "../../core/format.ts";
import { inert, oneLine } from "../../core/text.ts";
import { Dialog } from "./Dialog.tsx";
import { Menu } from "./Menu.tsx";
import { QueuedMessages } from "./QueuedMessages.tsx";
import { StatusLine } from "./StatusLine.tsx";
import { type View, ViewContext } from "./use-chat.ts";

/**
 * The live area for a screen reader, which reads out whatever is redrawn. So nothing in it spins, counts or streams.
 * The draft comes last, because Ink leaves the cursor at the end in this mode.
 */
export function SpokenArea({ view }: { view: View }): ReactNode {
  const { dialog, completion, work, activity, layout } = view;
  const menu = dialog ? dialog.menu : completion;
  const [call, ...others] = activity.calls;
  const doing = call
    ? `Running ${inert(oneLine(call.name, 64))}${others.length ? ` and ${count(others.length, "other call")}` : ""}`
    : "Working";
  return (
    <ViewContext value={view}>
      <Box flexDirection="column">
        <StatusLine />
        {dialog ? <Dialog {...dialog} /> : <QueuedMessages />}
        {menu && <Menu {...menu} />}
        <Text>{dialog ? dialog.placeholder : work && `${doing}. Esc stops.`}</Text>
        <Text>
          {dialog ? "Answer" : "Message"}: {layout.input.join("\n")}
        </Text>
      </Box>
    </ViewContext>
  );
}
