/**
 * Shares the window's rows among the parts of the live area, before Ink lays them out. The area must stay shorter than
 * the window, or Ink would wipe the scrollback, and the cursor's row must be known in the same frame.
 */

import { draftOf } from "../editor/draft.ts";
import { draftRows } from "../editor/draft-rows.ts";
import type { ChatState } from "../state/state.ts";
import { type Canvas, tailRows } from "../transcript/call-rows.ts";

export const PROMPT_CELLS = 2;
export const MOST_QUEUED_ROWS = 3;
/** The rows around the draft: the rule, the gap and the status line. */
const FRAME_ROWS = 3;
const LOWEST_ROOMY_WINDOW = 12;
const MOST_INPUT_ROWS = 10;
const MOST_MENU_ROWS = 8;

export interface Layout {
  width: number;
  canvas: Canvas;
  /** False in a window so low that the rule and the status line must give way. */
  isRoomy: boolean;
  /** For what is streaming, running, queued or being asked. */
  rowsAbove: number;
  menuRows: number;
  /** The visible rows of the draft, or of a dialog's field. */
  input: string[];
  /** Counted from the top of the live area. */
  cursor: { x: number; y: number };
}

/** The cells that a row of the draft may fill. One is left for the cursor. */
export const draftWidth = (width: number): number => Math.max(4, width - PROMPT_CELLS - 1);

function rowsWantedAbove(
  { dialog, work, steering, queue, activity, run }: ChatState,
  canvas: Canvas,
  menuRows: number,
): number {
  const queued = Math.min(steering.length + queue.length, MOST_QUEUED_ROWS + 1);
  if (dialog) return 1 + queued + 1 + (dialog.question ? menuRows : 0);
  if (!work) return 1 + queued;
  const calls = activity.calls.reduce((sum, { tail }) => sum + 1 + tailRows(canvas, tail).length, 0);
  return activity.reply.length + 1 + Math.min(1, run.lookups.length) + Math.max(1, calls) + queued;
}

export function layoutOf(state: ChatState, width: number, height: number): Layout {
  const { dialog, draft, completion, theme } = state;
  const canvas = { theme, screen: { width: () => width } };
  const isRoomy = height >= LOWEST_ROOMY_WINDOW;
  const room = Math.max(1, height - (isRoomy ? FRAME_ROWS + 2 : 1));
  const field = dialog?.field ?? draft;
  const visible = dialog?.isSecret ? draftOf("•".repeat(field.text.length)) : field;
  const { rows: input, cursor } = draftRows(
    visible,
    draftWidth(width),
    Math.max(1, Math.min(MOST_INPUT_ROWS, room >> 1)),
  );
  const left = room - input.length;
  const offered = (dialog ? (dialog.question ?? dialog.menu) : completion)?.items.length ?? 0;
  const menuRows = Math.min(offered, MOST_MENU_ROWS, Math.max(left - 1, Math.min(1, left)));
  const rowsAbove = Math.min(rowsWantedAbove(state, canvas, menuRows), left - (dialog?.question ? 0 : menuRows));
  return {
    width,
    canvas,
    isRoomy,
    rowsAbove,
    menuRows,
    input,
    cursor: { x: cursor.x + PROMPT_CELLS, y: rowsAbove + Number(isRoomy) + cursor.y },
  };
}
