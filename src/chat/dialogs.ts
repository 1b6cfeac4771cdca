/** Questions that the chat asks: choose from a list, or type a line. */
import { abortable, deferred } from "../core/abort.ts";
import type { Input } from "./bindings.ts";
import { draftOf, edited } from "./draft.ts";
import { guarded } from "./guarded.ts";
import type { Chat, Dialog, Menu, MenuItem } from "./state.ts";

/**
 * Shows a dialog until `answer` is called, or the signal aborts.
 * It waits for an open one, whose keys it must not get.
 */
export async function show<T>(
  chat: Chat,
  build: (answer: (value: T) => void) => Dialog,
  signal = new AbortController().signal,
): Promise<T> {
  while (chat.dialog) await abortable(chat.dialogClosed, signal);
  const [answered, closed] = [deferred<T>(), deferred<void>()];
  const close = (): void => {
    if (chat.dialog === dialog) chat.dialog = undefined;
    closed.resolve();
    chat.screen.updateNow();
  };
  const dialog = build((value) => {
    close();
    answered.resolve(value);
  });
  Object.assign(chat, { dialog, dialogClosed: closed.promise });
  chat.screen.updateNow();
  return abortable(answered.promise, signal).finally(close);
}

/** Shows what is being waited for. Esc gives up, and the result is then undefined. */
export async function waitFor<T>(
  chat: Chat,
  title: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const controller = new AbortController();
  const handle = (input: Input): boolean => {
    if (cancels(input)) controller.abort();
    return true;
  };
  const shown = show(
    chat,
    () => ({ title, field: draftOf(""), placeholder: "Esc gives up", handle }),
    controller.signal,
  ).catch(() => {});
  try {
    return await work(controller.signal).catch((error) =>
      controller.signal.aborted ? undefined : Promise.reject(error),
    );
  } finally {
    controller.abort();
    await shown;
  }
}

/** Moves a menu's selection for Up and Down, and says whether the input was one of those. */
export function moveIn(menu: Menu, { action }: Input): boolean {
  if (action !== "up" && action !== "down") return false;
  const { length } = menu.items;
  menu.selected = (action === "up" ? Math.max(0, menu.selected) + length - 1 : menu.selected + 1) % Math.max(1, length);
  return true;
}

const cancels = ({ action }: Input): boolean =>
  action === "stop" || action === "clearOrQuit" || action === "deleteOrQuit";

/** Edits a dialog's one-line field. */
function typeInto(dialog: Dialog, input: Input): void {
  const line: Input = input.action ? input : { text: input.text.replaceAll("\n", "") };
  if (dialog.field && input.action !== "newline") dialog.field = edited(dialog.field, line) ?? dialog.field;
}

export interface List<Item> extends Pick<Menu, "keepsHints"> {
  title: string;
  items: Item[];
  /** The list that Tab puts in its place. What was typed narrows that one too. */
  other?(): Promise<List<Item>>;
}

/** The item that the person chose, or undefined. Typing narrows the list. */
export function pick<Item extends MenuItem>(
  chat: Chat,
  first: List<Item>,
  selected = 0,
  signal?: AbortSignal,
): Promise<Item | undefined> {
  return show<Item | undefined>(
    chat,
    (answer) => {
      let list = first;
      const menu = { items: list.items, selected: Math.max(0, selected), keepsHints: list.keepsHints };
      const dialog: Dialog = {
        title: list.title,
        menu,
        field: draftOf(""),
        placeholder: "Type to narrow · Enter chooses · Esc cancels",
        handle(input) {
          if (cancels(input)) answer(undefined);
          else if (input.action === "submit" && menu.items.length) answer(menu.items[menu.selected]);
          else if (input.action === "complete") guarded(chat, swap);
          else if (!moveIn(menu, input.action === "search" ? { action: "down" } : input)) {
            typeInto(dialog, input);
            narrow();
          }
          return true;
        },
      };
      async function swap(): Promise<void> {
        if (!list.other) return;
        list = await list.other();
        dialog.title = list.title;
        narrow();
      }
      function narrow(): void {
        const words = dialog.field?.text.toLowerCase().split(" ") ?? [];
        menu.items = list.items.filter(({ label, hint = "" }) =>
          words.every((word) => `${label} ${hint}`.toLowerCase().includes(word)),
        );
        menu.selected = 0;
      }
      return dialog;
    },
    signal,
  );
}

/** The same for a list of plain names, starting at the current one. */
export async function pickName(
  chat: Chat,
  title: string,
  names: readonly string[],
  current = "",
): Promise<string | undefined> {
  const items = names.map((label) => ({ label }));
  return (await pick(chat, { title, items }, names.indexOf(current)))?.label;
}

/** The line that the person typed, or undefined if they cancelled. */
export function askLine(
  chat: Chat,
  question: Pick<Dialog, "title" | "placeholder" | "isSecret">,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const build = (answer: (line?: string) => void): Dialog => {
    const dialog: Dialog = {
      ...question,
      field: draftOf(""),
      handle(input) {
        // Within a turn, Ctrl+C is left to stop that turn.
        if (signal && input.action === "clearOrQuit") chat.work?.controller.abort();
        else if (cancels(input) || input.action === "submit")
          answer(cancels(input) ? undefined : dialog.field?.text.trim());
        else typeInto(dialog, input);
        return true;
      },
    };
    return dialog;
  };
  return show(chat, build, signal);
}
