/** Works out the rows of the live area. It always stays shorter than the window, or Ink would wipe the scrollback. */
import { formatDuration } from "../core/format.ts";
import { inert, oneLine } from "../core/text.ts";
import { fit, widthOf } from "./cells.ts";
import { type Draft, draftOf } from "./draft.ts";
import { draftRows } from "./draft-rows.ts";
import type { Frame } from "./frame-rows.ts";
import type { Chat, Menu, MenuItem } from "./state.ts";

const PROMPT_CELLS = 2;
/** The rule, the gap and the status line. */
const TRIMMING_ROWS = 3;
const LOWEST_ROOMY_WINDOW = 12;
const MOST_INPUT_ROWS = 10;
const MOST_MENU_ROWS = 8;
/** The pointer, and the gap between a label and its hint. */
const MENU_TRIMMING_CELLS = 4;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPINNER_MS = 120;

/** The cells that a row of the draft may fill. One is left for the cursor. */
export const draftWidth = (chat: Chat): number => Math.max(4, chat.screen.width() - PROMPT_CELLS - 1);

/** The frame for the chat as it is now. */
export function frameOf(chat: Chat): Frame {
  const { theme, dialog } = chat;
  const width = chat.screen.width();
  const isRoomy = chat.screen.height() >= LOWEST_ROOMY_WINDOW;
  const room = Math.max(1, chat.screen.height() - (isRoomy ? TRIMMING_ROWS + 2 : 1));
  const field = dialog?.field ?? chat.draft;
  const visible: Draft = dialog?.isSecret ? draftOf("•".repeat(field.text.length)) : field;
  const { rows, cursor } = draftRows(visible, draftWidth(chat), Math.max(1, Math.min(MOST_INPUT_ROWS, room >> 1)));
  const placeholder = field.text
    ? ""
    : theme.dim(
        dialog?.placeholder ??
          (chat.work ? "Type to queue a message" : "Ask anything · / commands · @ files · ! shell"),
      );
  const input = rows.map((row, index) => fit(index ? `  ${row}` : `${theme.accent("›")} ${row}${placeholder}`, width));
  const offered = dialog ? dialog.menu : chat.completion;
  const choices = offered
    ? menuRows(
        offered,
        Math.min(MOST_MENU_ROWS, Math.max(room - input.length - 1, Math.min(1, room - input.length))),
        chat,
      )
    : [];
  // A list that typing narrows stands under the field. Any other belongs with its question.
  const [answers, menu] = dialog && !dialog.field ? [choices, []] : [[], choices];
  const roomAbove = room - input.length - menu.length;
  const above = roomAbove > 0 ? [...rowsAbove(chat), ...answers].slice(-roomAbove) : [];
  return {
    above: above.map((row) => fit(row, width)),
    input,
    menu: menu.map((row) => fit(row, width)),
    status: statusLine(chat),
    cursor: { x: cursor.x + PROMPT_CELLS, y: above.length + Number(isRoomy) + cursor.y },
    hasColour: theme.hasColour,
    isRoomy,
  };
}

function rowsAbove({ work, queue, dialog, theme }: Chat): string[] {
  const spinner = theme.accent(SPINNER.charAt(Math.floor(performance.now() / SPINNER_MS) % SPINNER.length));
  const queued = queue.slice(0, 3).map(({ typed }) => theme.dim(`queued: ${inert(oneLine(typed, 200))}`));
  if (queue.length > 3) queued.push(theme.dim(`and ${queue.length - 3} more`));
  if (dialog) return ["", ...queued, theme.bold(inert(dialog.title))];
  return work ? [...work.view.liveRows(spinner), ...queued] : [""];
}

function menuRows({ items, selected, keepsHints }: Menu, height: number, { theme, screen }: Chat): string[] {
  const top = Math.max(0, Math.min(selected - (height >> 1), items.length - height));
  const visible = items.slice(top, top + Math.max(0, height));
  const widest = (part: keyof MenuItem): number =>
    Math.max(0, ...visible.map((item) => widthOf(inert(item[part] ?? ""))));
  const room = screen.width() - MENU_TRIMMING_CELLS;
  const labelWidth = Math.min(widest("label"), keepsHints ? Math.max(room >> 1, room - widest("hint")) : room);
  return visible.map(({ label, hint }, index) => {
    const whole = inert(label).replaceAll("\n", " ");
    const shown = keepsHints ? fit(whole, labelWidth) : whole;
    const text = hint ? shown + " ".repeat(Math.max(0, labelWidth - widthOf(shown))) : shown;
    return `${top + index === selected ? theme.accent(`❯ ${text}`) : `  ${text}`}${hint ? `  ${theme.dim(inert(hint))}` : ""}`;
  });
}

const compact = (tokens: number): string =>
  tokens < 1000 ? `${tokens}` : `${(tokens / 1000).toFixed(tokens < 10_000 ? 1 : 0)}k`;

function statusLine({ status, work, theme, hint, screen }: Chat): string {
  const width = screen.width();
  if (hint) return fit(theme.warning(hint), width);
  const { model, thinking = "default", session, tokens, window } = status;
  const used = compact(tokens) + (window ? ` (${Math.round((tokens / window) * 100)}%)` : "");
  const elapsed = work
    ? [formatDuration(Math.floor((performance.now() - work.started) / 1000) * 1000).replace("0ms", "0s")]
    : [];
  const roomy = [
    `${status.mode} mode`,
    `thinking ${thinking}`,
    `session ${session}`,
    `${used} tokens`,
    ...elapsed,
  ].join(" · ");
  const tight = [status.mode, status.thinking ?? [], session, used, elapsed].flat().join(" · ");
  const rest = ` · ${widthOf(model + roomy) + 3 <= width ? roomy : tight}`;
  return fit(theme.accent(fit(inert(model), Math.max(12, width - widthOf(rest)))) + theme.dim(rest), width);
}
