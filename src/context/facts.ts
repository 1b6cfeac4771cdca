/** What must stay known of rounds that leave the context, whatever a summary says: which files they changed, say. */
import type { Facts } from "../core/entries.ts";
import type { Reminder } from "../core/reminder.ts";
import type { Item } from "./items.ts";

const MORE = "(and earlier ones)";

const changedFiles: Reminder = {
  label: "Files changed",
  items: (rounds, earlier) => [...earlier, ...rounds.flatMap((round) => round.changedFiles)],
};

/** The earlier facts with those of these items added. Each list keeps its newest, up to `mostBytes`. */
export function factsOf(items: Item[], earlier: Facts[], reminders: Reminder[], mostBytes: number): Facts | undefined {
  const rounds = items.flatMap(({ logged }) => (logged.kind === "round" ? logged : []));
  const messages = items.flatMap(({ logged }) => (logged.kind === "user" ? logged : []));
  const lists = [changedFiles, ...reminders].flatMap(({ label, items: listFor }) => {
    const known = earlier.flatMap((facts) => facts[label] ?? []);
    const newestFirst = [...new Set(listFor(rounds, known, messages).toReversed())];
    let used = 0;
    const kept = newestFirst.filter((each) => {
      used += each.length + 2;
      return used <= mostBytes && each !== MORE;
    });
    if (kept.length < newestFirst.length) kept.push(MORE);
    return kept.length ? [[label, kept.reverse()] as const] : [];
  });
  return lists.length ? Object.fromEntries(lists) : undefined;
}

/** A line for each list, each after a line break. */
export const factLines = (facts: Facts | undefined): string =>
  Object.entries(facts ?? {})
    .map(([label, list]) => `\n${label}: ${list.join(", ")}`)
    .join("");
