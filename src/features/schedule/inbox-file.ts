/** The inbox: an append-only file of what background turns had to say, and a note of how far it has been read. */
import { join } from "node:path";
import type { InboxItem } from "../../core/extension.ts";
import { asNumber } from "../../core/json.ts";
import { readJson, writeJson } from "../../store/files.ts";
import { appendToFile } from "../../store/json-lines.ts";
import { logSize, objectsBackward } from "../../store/log-reader.ts";

/** Where the inbox is. */
export const inboxFile = (state: string): string => join(state, "inbox.jsonl");
const readMark = (state: string): string => join(state, "inbox-read.json");

/** Adds an item, and returns once it is safely on disk. */
export const addToInbox = (state: string, item: InboxItem): void => appendToFile(inboxFile(state), item, true);

export interface Inbox {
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
    const unread = offset >= mark || mark > size;
    if (!unread && items.length >= atLeast) break;
    if (typeof value.text === "string") items.push({ ...(value as unknown as InboxItem), unread });
  }
  return {
    items: items.reverse(),
    markRead: () => (size === mark ? undefined : writeJson(readMark(state), { offset: size })),
  };
}
