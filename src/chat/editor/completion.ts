/** Offers endings for the /command or @path at the cursor. */
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { attempt } from "../../core/errors.ts";
import { absolutePath } from "../../store/paths.ts";
import type { Chat } from "../chat.ts";
import { commandsOf } from "../commands/list.ts";
import { refreshSkills } from "../commands/skills.ts";
import type { Completion, MenuItem } from "../state/state.ts";
import { guarded } from "../tasks/guarded.ts";
import { type Draft, replaceTo } from "./draft.ts";
import { type FileIndex, indexFiles } from "./file-index.ts";

const MOST_ITEMS = 100;

/** A chat's files are listed once for each @word, so the list is never older than the word. */
const indexes = new WeakMap<Chat, FileIndex>();

/** The chats whose draft is a /command. Skills are read when one is begun. */
const inCommand = new WeakSet<Chat>();

async function offerSkills(chat: Chat): Promise<void> {
  await refreshSkills(chat);
  const { skills, draft, completion, dialog } = chat.state;
  if (!skills.length || dialog || !/^\/\S*$/.test(draft.text) || completion?.selected) return;
  offerCompletions(chat);
}

/** Offers endings for the draft, and more of them as a large folder is listed. */
export function offerCompletions(chat: Chat): void {
  const { draft } = chat.state;
  const { folder, env } = chat.caller.runtime;
  const earlier = indexes.get(chat);
  indexes.delete(chat);
  let offered = completionFor(chat, (word) => {
    const index = earlier ?? indexFiles(folder, env);
    indexes.set(chat, index);
    return index.find(word, MOST_ITEMS, renew);
  });
  chat.act.setCompletion(offered);
  if (!indexes.has(chat)) earlier?.stop();
  const beginsCommand = draft.text.startsWith("/") && !inCommand.has(chat);
  if (draft.text.startsWith("/")) inCommand.add(chat);
  else inCommand.delete(chat);
  if (beginsCommand) guarded(chat, () => offerSkills(chat));

  function renew(paths: string[]): void {
    // A list that the person has closed or moved in stays as it is.
    if (chat.state.draft !== draft || chat.state.completion !== offered) return;
    offered = completionFor(chat, () => paths);
    chat.act.setCompletion(offered);
    chat.screen.updateNow();
  }
}

type FindFiles = (word: string) => string[];

/** What could complete the word before the cursor, if anything. */
function completionFor(chat: Chat, find: FindFiles): Completion | undefined {
  const { text, cursor } = chat.state.draft;
  const before = text.slice(Math.max(0, cursor - 500), cursor);
  const [, command, argument] = (cursor <= 500 && /^(\/[^\s/]*)(?: (\w*))?$/.exec(before)) || [];
  const word = argument ?? command ?? /(?<=^|\s)@(?:"[^"\n]*|[^\s"]*)$/.exec(before)?.[0];
  if (word === undefined) return undefined;
  const items = command
    ? commandItems(chat, command.slice(1).toLowerCase(), argument)
    : pathItems(word.replace(/^@"?/, ""), chat.caller.runtime.folder, find);
  return items.length ? { items, selected: argument === "" ? -1 : 0, from: cursor - word.length } : undefined;
}

function commandItems(chat: Chat, name: string, argument: string | undefined): MenuItem[] {
  const commands = commandsOf(chat);
  if (argument !== undefined)
    return (commands.get(name)?.choices ?? [])
      .filter((choice) => choice.startsWith(argument))
      .map((label) => ({ label }));
  return [...commands]
    .filter(([each]) => each.startsWith(name))
    .sort(([a], [b]) => Number(b === name) - Number(a === name))
    .map(([each, { about }]) => ({ label: `/${each}`, hint: about }));
}

/** The entries of the folder typed so far, then files deeper down whose names hold the word. Exact matches come first. */
function pathItems(typed: string, folder: string, find: FindFiles): MenuItem[] {
  const parent = typed.slice(0, typed.lastIndexOf("/") + 1);
  const start = typed.slice(parent.length).toLowerCase();
  const entries = attempt(() => readdirSync(absolutePath(parent || ".", folder), { withFileTypes: true })) ?? [];
  const paths = entries
    .filter(({ name }) => name.toLowerCase().startsWith(start) && (start || !name.startsWith(".")))
    .map((entry) => parent + entry.name + (entry.isDirectory() ? "/" : ""))
    .sort();
  if (!parent && start.length > 1) paths.push(...find(start));
  const named = paths.filter((path) => basename(path).toLowerCase() === start);
  return [...new Set([...named, ...paths])]
    .slice(0, MOST_ITEMS)
    .map((path) => ({ label: /\s/.test(path) ? `@"${path}${path.endsWith("/") ? "" : '"'}` : `@${path}` }));
}

/** The draft with the selected ending put in. A folder stays open for more. */
export function completed(draft: Draft, { items, selected, from }: Completion): Draft {
  const label = items[Math.max(0, selected)]?.label ?? "";
  return replaceTo(draft, from, label.endsWith("/") ? label : `${label} `);
}
