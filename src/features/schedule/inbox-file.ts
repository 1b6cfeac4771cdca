/** The inbox: an append-only file of what background turns had to say, and a note of how far it has been read. */
import { join } from "node:path";
import type { InboxItem } from "../../core/extension.ts";
import { asNumber } from "../../core/json.ts";
import { newId } from "../../core/text.ts";
import { readJson, writeJson } from "../../store/files.ts";
import { appendToFile } from "../../store/json-lines.ts";
import { logSize, objectsBackward } from "../../store/log-reader.ts";

/** Which background turn an item comes from. */
export type Sender = Pick<InboxItem, "session" | "source">;

export const newItem = (sender: Sender, status: InboxItem["status"], text: string, id = newId()): InboxItem => ({
  id,
  time: new Date().toISOString(),
  ...sender,
  status,
  text,
});

export const inboxFile = (state: string): string => join(state, "inbox.jsonl");
const readMark = (state: string): string => join(state, "inbox-read.json");

/** Adds an item, and returns once it is safely on disk. */
export const addToInbox = (state: string, item: InboxItem): void => appendToFile(inboxFile(state), item, true);

interface Inbox {
  /** Oldest first. */
  items: (InboxItem & { unread: boolean })[];
  /** Marks these items as read, and none that came since. */
  markRead(): void;
}

/** Every unread item, and before them read ones up to `atLeast` in all. */
export function readInbox(state: string, atLeast: number): Inbox {
  const size = logSize(inboxFile(state));
  const mark = asNumber(readJson(readMark(state)).offset);
  const items: Inbox["items"] = [];
  for (const { value, offset } of objectsBackward(inboxFile(state), { to: size })) {
    // A mark past the end means that the file was replaced.
    const unread = offset >= mark || mark > size;
    if (!unread && items.length >= atLeast) break;
    if (typeof value.text === "string") items.push({ ...(value as unknown as InboxItem), unread });
  }
  return {
    items: items.reverse(),
    markRead: () => (size === mark ? undefined : writeJson(readMark(state), { offset: size })),
  };
}
