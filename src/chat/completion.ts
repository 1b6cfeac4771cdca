/** Offers endings for the /command or @path at the cursor. */
import { readdirSync } from "node:fs";
import { basename, relative } from "node:path";
import { attempt } from "../core/errors.ts";
import { absolutePath } from "../store/paths.ts";
import { walkFiles } from "../tools/walk.ts";
import { COMMANDS } from "./commands.ts";
import { type Draft, replaceTo } from "./draft.ts";
import type { Completion, MenuItem } from "./state.ts";

const MOST_ITEMS = 100;
const SEARCH_MS = 15;

/** What could complete the word before the cursor, if anything. */
export function completionFor({ text, cursor }: Draft, folder: string): Completion | undefined {
  const before = text.slice(Math.max(0, cursor - 500), cursor);
  const [, command, argument] = (cursor <= 500 && /^(\/\w*)(?: (\w*))?$/.exec(before)) || [];
  const word = argument ?? command ?? /(?<=^|\s)@(?:"[^"\n]*|[^\s"]*)$/.exec(before)?.[0];
  if (word === undefined) return undefined;
  const items = command
    ? commandItems(command.slice(1).toLowerCase(), argument)
    : pathItems(word.replace(/^@"?/, ""), folder);
  return items.length ? { items, selected: argument === "" ? -1 : 0, from: cursor - word.length } : undefined;
}

function commandItems(name: string, argument: string | undefined): MenuItem[] {
  if (argument !== undefined)
    return (COMMANDS[name]?.choices ?? []).filter((choice) => choice.startsWith(argument)).map((label) => ({ label }));
  return Object.entries(COMMANDS)
    .filter(([each]) => each.startsWith(name))
    .sort(([a], [b]) => Number(b === name) - Number(a === name))
    .map(([each, { about }]) => ({ label: `/${each}`, hint: about }));
}

/** The entries of the folder typed so far, then files deeper down whose names hold the word. */
function pathItems(typed: string, folder: string): MenuItem[] {
  const parent = typed.slice(0, typed.lastIndexOf("/") + 1);
  const start = typed.slice(parent.length).toLowerCase();
  const entries = attempt(() => readdirSync(absolutePath(parent || ".", folder), { withFileTypes: true })) ?? [];
  const paths = entries
    .filter(({ name }) => name.toLowerCase().startsWith(start) && (start || !name.startsWith(".")))
    .map((entry) => parent + entry.name + (entry.isDirectory() ? "/" : ""))
    .sort();
  const until = performance.now() + SEARCH_MS;
  for (const path of !parent && start.length > 1 ? walkFiles(folder, () => performance.now() > until) : []) {
    if (basename(path).toLowerCase().includes(start)) paths.push(relative(folder, path));
  }
  return [...new Set(paths)]
    .slice(0, MOST_ITEMS)
    .map((path) => ({ label: /\s/.test(path) ? `@"${path}${path.endsWith("/") ? "" : '"'}` : `@${path}` }));
}

/** The draft with the selected ending put in. A folder stays open for more. */
export function completed(draft: Draft, { items, selected, from }: Completion): Draft {
  const label = items[Math.max(0, selected)]?.label ?? "";
  return replaceTo(draft, from, label.endsWith("/") ? label : `${label} `);
}
