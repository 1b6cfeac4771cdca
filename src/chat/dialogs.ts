/** Questions that the chat asks: choose from a list, or type a line. */
import { abortable, deferred } from "../core/abort.ts";
import type { Input } from "./bindings.ts";
import { draftOf, edited } from "./draft.ts";
import type { Chat, Dialog, Menu, MenuItem } from "./state.ts";

/** Shows a dialog until `answer` is called, or the signal aborts. */
export async function show<T>(
  chat: Chat,
  build: (answer: (value: T) => void) => Dialog,
  signal?: AbortSignal,
): Promise<T> {
  const { promise, resolve } = deferred<T>();
  const covered = chat.dialog;
  const close = (): void => {
    if (chat.dialog === dialog) chat.dialog = covered;
    chat.screen.updateNow();
  };
  const dialog = build((value) => {
    close();
    resolve(value);
  });
  chat.dialog = dialog;
  chat.screen.updateNow();
  return (signal ? abortable(promise, signal) : promise).finally(close);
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

/** The item that the person chose, or undefined. Typing narrows the list. */
export function pick<Item extends MenuItem>(
  chat: Chat,
  title: string,
  items: Item[],
  selected = 0,
): Promise<Item | undefined> {
  return show<Item | undefined>(chat, (answer) => {
    const menu = { items, selected: Math.max(0, selected) };
    const dialog: Dialog = {
      title,
      menu,
      field: draftOf(""),
      placeholder: "Type to narrow · Enter chooses · Esc cancels",
      handle(input) {
        if (cancels(input) || input.action === "submit") answer(cancels(input) ? undefined : menu.items[menu.selected]);
        else if (!moveIn(menu, input.action === "search" ? { action: "down" } : input)) narrow(input);
        return true;
      },
    };
    function narrow(input: Input): void {
      typeInto(dialog, input);
      const words = dialog.field?.text.toLowerCase().split(" ") ?? [];
      menu.items = items.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));
      menu.selected = 0;
    }
    return dialog;
  });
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
        if (cancels(input) || input.action === "submit") answer(cancels(input) ? undefined : dialog.field?.text.trim());
        else typeInto(dialog, input);
        return true;
      },
    };
    return dialog;
  };
  return show(chat, build, signal);
}
