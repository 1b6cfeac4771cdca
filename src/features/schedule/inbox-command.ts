import type { InboxItem } from "../../core/extension.ts";
import { localTime } from "../../core/format.ts";
import type { Caller, Report } from "../../turn/caller.ts";
import { readInbox } from "./inbox-file.ts";

const SHOWN_ITEMS = 20;

/** The line that stands above an item. */
export const itemHeading = ({ time, source, session }: InboxItem): string =>
  `${source}, session ${session}, ${localTime(time)}`;

/** The unread items, and the latest read ones unless `unread` is set. Showing them marks them as read. */
export function showInbox({ runtime }: Caller, { unread }: { unread?: boolean } = {}): Report {
  const { items, markRead } = readInbox(runtime.paths.state, unread ? 0 : SHOWN_ITEMS);
  markRead();
  const shown = items.map((item) => `── ${itemHeading(item)}${item.unread ? " (new)" : ""}\n${item.text}`);
  return { data: items, text: shown.join("\n\n") || (unread ? "" : "The inbox is empty.") };
}
