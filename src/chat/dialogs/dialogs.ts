/** Questions that the chat asks: choose from a list, or type a line. */
import { abortable, deferred } from "../../core/abort.ts";
import type { Chat } from "../chat.ts";
import type { Input } from "../editor/bindings.ts";
import { type Draft, draftOf, edited } from "../editor/draft.ts";
import type { Dialog, Menu, MenuItem } from "../state/state.ts";
import { guarded } from "../tasks/guarded.ts";

/**
 * Shows a dialog until `answer` is called, or the signal aborts.
 * If another dialog is open it waits, so that it gets no key that was meant for that one.
 */
export async function showDialog<T>(
  chat: Chat,
  build: (answer: (value: T) => void) => Dialog,
  signal = new AbortController().signal,
): Promise<T> {
  while (chat.state.dialogClosed) await abortable(chat.state.dialogClosed, signal);
  const [answered, closed] = [deferred<T>(), deferred<void>()];
  const close = (): void => {
    if (chat.state.dialogClosed === closed.promise) chat.act.closeDialog();
    closed.resolve();
    chat.screen.updateNow();
  };
  const dialog = build((value) => {
    close();
    answered.resolve(value);
  });
  chat.act.openDialog(dialog, closed.promise);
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
  const shown = showDialog(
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

/** The menu with its selection moved, or undefined if the input is neither Up nor Down. */
export function movedIn<Kind extends Menu>(menu: Kind, { action }: Input): Kind | undefined {
  if (action !== "up" && action !== "down") return undefined;
  const { length } = menu.items;
  const next = action === "up" ? Math.max(0, menu.selected) + length - 1 : menu.selected + 1;
  return { ...menu, selected: next % Math.max(1, length) };
}

const cancels = ({ action }: Input): boolean =>
  action === "stop" || action === "clearOrQuit" || action === "deleteOrQuit";

/** A dialog's one-line field after an input. */
export function typedInto({ field = draftOf("") }: Dialog, input: Input): Draft {
  const line: Input = input.action ? input : { text: input.text.replaceAll("\n", "") };
  return (input.action !== "newline" && edited(field, line)) || field;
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
  let list = first;

  function narrowed(field = draftOf("")): Menu {
    const words = field.text.toLowerCase().split(" ");
    const items = list.items.filter(({ label, hint = "" }) => {
      const text = `${label} ${hint}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    return { items, selected: 0, keepsHints: list.keepsHints };
  }

  async function swap({ handle }: Dialog): Promise<void> {
    if (!list.other) return;
    list = await list.other();
    const { dialog } = chat.state;
    if (dialog?.handle === handle) chat.act.changeDialog({ title: list.title, menu: narrowed(dialog.field) });
  }

  const build = (answer: (item?: Item) => void): Dialog => ({
    title: list.title,
    menu: { ...narrowed(), selected: Math.max(0, selected) },
    field: draftOf(""),
    placeholder: "Type to narrow · Enter chooses · Esc cancels",
    handle(input, dialog) {
      const { menu = narrowed() } = dialog;
      const moved = movedIn(menu, input.action === "search" ? { action: "down" } : input);
      const field = typedInto(dialog, input);
      if (cancels(input)) answer(undefined);
      else if (input.action === "submit" && menu.items.length)
        answer(list.items.find((item) => item === menu.items[menu.selected]));
      else if (input.action === "complete") guarded(chat, () => swap(dialog));
      else if (moved) chat.act.changeDialog({ menu: moved });
      else chat.act.changeDialog({ field, menu: field.text === dialog.field?.text ? menu : narrowed(field) });
      return true;
    },
  });
  return showDialog(chat, build, signal);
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
  const build = (answer: (line?: string) => void): Dialog => ({
    ...question,
    field: draftOf(""),
    handle(input, dialog) {
      // Within a turn, Ctrl+C is left to stop that turn.
      if (signal && input.action === "clearOrQuit") chat.state.work?.controller.abort();
      else if (cancels(input) || input.action === "submit")
        answer(cancels(input) ? undefined : dialog.field?.text.trim());
      else chat.act.changeDialog({ field: typedInto(dialog, input) });
      return true;
    },
  });
  return showDialog(chat, build, signal);
}
