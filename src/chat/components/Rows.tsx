import { Text } from "ink";
import type { ReactNode } from "react";

/** Rows that are already styled and cut to the width of the window. */
export function Rows({ rows }: { rows: readonly string[] }): ReactNode {
  return rows.map((row, place) => (
    <Text key={place} wrap="truncate">
      {row || " "}
    </Text>
  ));
}
