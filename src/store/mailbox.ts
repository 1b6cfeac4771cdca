/**
 * Carries messages to a running turn, from any process. One call to the file system decides each race.
 *
 * A mailbox is a folder beside the log, named after the lock of its turn. A sender moves a file into it, which fails once
 * it is gone. The turn closes it with rmdir, which fails while a message is in it. The turn claims a message by renaming
 * it, and a sender takes one back by unlinking it. A message is removed only once the log has it.
 */
import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { SteerEntry } from "../core/entries.ts";
import { codeOf, unlessMissing } from "../core/errors.ts";
import { newId } from "../core/text.ts";
import { namesIn, replaceFile, storing } from "./files.ts";
import { isHeldAs } from "./lock-folder.ts";
import { isAlive, type Owner, parseOwnerToken } from "./owner.ts";
import type { SessionFiles } from "./paths.ts";

const PREFIX = "steering.";
const CLAIMED = ".claimed";
/** The microsecond of sending, which orders the messages, and an id. */
const MESSAGE_NAME = /^(\d{16})-(\w+)(\.claimed)?$/;

/** A message that a mailbox has accepted. */
export interface Posted {
  /** False once a turn has it, or it was taken back. */
  isWaiting(): boolean;
  /** Withdraws the message. False if a turn already has it. */
  takeBack(): boolean;
}

export const isMailbox = (path: string): boolean =>
  basename(path).startsWith(PREFIX) && parseOwnerToken(tokenOf(path)) !== undefined;

const tokenOf = (mailbox: string): string => basename(mailbox).slice(PREFIX.length);

/** The running turn's mailbox, and any that a paused or killed turn has left. */
const mailboxesIn = ({ folder }: SessionFiles): string[] =>
  namesIn(folder)
    .filter(isMailbox)
    .map((name) => join(folder, name));

/** For the holder of the lock: accepts messages from now on. */
export function openMailbox({ folder }: SessionFiles, lockToken: string): void {
  storing(folder, () => mkdirSync(join(folder, PREFIX + lockToken), 0o700));
}

/** For the holder of the lock: accepts no more messages. False if one is still there. */
export function closeMailboxes(files: SessionFiles): boolean {
  return storing(files.folder, () => {
    try {
      // The open one goes last, so that it stays open if another holds a message.
      const isOpen = (mailbox: string): number => Number(isHeldAs(files.log, tokenOf(mailbox)));
      for (const mailbox of mailboxesIn(files).sort((a, b) => isOpen(a) - isOpen(b))) rmdirSync(mailbox);
      return true;
    } catch (error) {
      if (["ENOTEMPTY", "EEXIST"].includes(codeOf(error))) return false;
      throw error;
    }
  });
}

/** For the holder of the lock: hands over the messages, oldest first. They are removed once `keep` has returned. */
export function collect(files: SessionFiles, keep: (messages: SteerEntry[]) => void): void {
  const claimed = storing(files.folder, () =>
    mailboxesIn(files)
      .flatMap((mailbox) => namesIn(mailbox).map((name) => join(mailbox, name)))
      .sort((a, b) => (basename(a) < basename(b) ? -1 : 1))
      .flatMap((path) => claim(path) ?? []),
  );
  if (claimed.length) keep(claimed.map(({ entry }) => entry));
  for (const { path } of claimed) storing(path, () => unlinkSync(path));
}

function claim(found: string): { path: string; entry: SteerEntry } | undefined {
  const [, microseconds, id, isClaimed] = MESSAGE_NAME.exec(basename(found)) ?? [];
  // A stray file, such as .DS_Store, would keep the mailbox from closing.
  if (!id) return void rmSync(found, { recursive: true, force: true });
  const path = isClaimed ? found : found + CLAIMED;
  return unlessMissing(() => {
    renameSync(found, path);
    const time = new Date(Number(microseconds) / 1000).toISOString();
    return { path, entry: { kind: "steer", id, time, text: readFileSync(path, "utf8") } };
  });
}

/** The mailbox that belongs to the holder of the lock, who may have died. */
export const heldMailbox = (files: SessionFiles): string | undefined =>
  mailboxesIn(files).find((each) => isHeldAs(files.log, tokenOf(each)));

/** The mailbox of the turn that is running, and the process that runs it. */
export async function findOpenMailbox(files: SessionFiles): Promise<{ mailbox: string; owner: Owner } | undefined> {
  const mailbox = heldMailbox(files);
  const owner = mailbox && parseOwnerToken(tokenOf(mailbox));
  return owner && (await isAlive(owner)) !== false ? { mailbox, owner } : undefined;
}

/** Puts a message into a mailbox. Undefined if that has closed. */
export function post(mailbox: string, text: string): Posted | undefined {
  const id = newId();
  const path = join(mailbox, `${Math.round((performance.timeOrigin + performance.now()) * 1000)}-${id}`);
  // The draft lies outside, so that the turn never finds half a message.
  const draft = join(dirname(mailbox), `.${id}.tmp`);
  if (!isInTime(path, () => replaceFile(path, text, { draft }))) return undefined;
  return { isWaiting: () => existsSync(path), takeBack: () => isInTime(path, () => unlinkSync(path)) };
}

/** Makes a change. False if the turn was faster, and has removed the mailbox or claimed the message. */
const isInTime = (path: string, change: () => void): boolean =>
  storing(path, () =>
    unlessMissing(() => {
      change();
      return true;
    }),
  ) ?? false;
