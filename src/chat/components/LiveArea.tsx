import { Box } from "ink";
import type { ReactNode } from "react";
import { Activity } from "./Activity.tsx";
import { Composer } from "./Composer.tsx";
import { Dialog } from "./Dialog.tsx";
import { Menu } from "./Menu.tsx";
import { QueuedMessages } from "./QueuedMessages.tsx";
import { StatusLine } from "./StatusLine.tsx";
import { type View, ViewContext } from "./use-chat.ts";

/** All that is redrawn. What does not fit above the draft loses its first rows. */
export function LiveArea({ view }: { view: View }): ReactNode {
  const { dialog, completion, work, layout } = view;
  const menu = dialog ? dialog.menu : completion;
  return (
    <ViewContext value={view}>
      <Box flexDirection="column">
        <Box flexDirection="column" justifyContent="flex-end" height={layout.rowsAbove} overflowY="hidden">
          <Box flexDirection="column" flexShrink={0}>
            {dialog ? <Dialog {...dialog} /> : work ? <Activity /> : <QueuedMessages />}
          </Box>
        </Box>
        <Composer />
        {menu && <Menu {...menu} />}
        {layout.isRoomy && <StatusLine />}
      </Box>
    </ViewContext>
  );
}
