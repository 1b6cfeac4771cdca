import { Box, Text } from "ink";
import type { ReactNode } from "react";
import { inert } from "../../core/text.ts";
import type { MenuItem, Menu as Props } from "../state/state.ts";
import { widthOf } from "../terminal/cells.ts";
import { useChat } from "./use-chat.ts";

const POINTER_CELLS = 2;
const GAP_CELLS = 2;

const shown = (text = ""): string => inert(text).replaceAll("\n", " ").replaceAll("\t", "  ");

/** The items around the selected one, with their hints in a second column. */
export function Menu({ items, selected, keepsHints }: Props): ReactNode {
  const { theme, layout } = useChat();
  const top = Math.max(0, Math.min(selected - (layout.menuRows >> 1), items.length - layout.menuRows));
  const visible = items.slice(top, top + layout.menuRows);
  const widest = (part: keyof MenuItem): number => Math.max(0, ...visible.map((item) => widthOf(shown(item[part]))));
  const room = layout.width - POINTER_CELLS - GAP_CELLS;
  const labelWidth = Math.min(widest("label"), keepsHints ? Math.max(room >> 1, room - widest("hint")) : room);
  return visible.map(({ label, hint }, index) => (
    <Box key={index} gap={GAP_CELLS} height={1} aria-state={{ selected: top + index === selected }}>
      <Box width={hint ? POINTER_CELLS + labelWidth : layout.width} flexShrink={0}>
        <Text wrap="truncate" aria-label={shown(label)}>
          {top + index === selected ? theme.accent(`❯ ${shown(label)}`) : `  ${shown(label)}`}
        </Text>
      </Box>
      {hint && labelWidth < room ? <Text wrap="truncate">{theme.dim(shown(hint))}</Text> : null}
    </Box>
  ));
}
