// Undoes and redoes a turn, and kills both half way.
import assert from "node:assert/strict";
import { readFileSync, statSync, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { wholeLines } from "../log-checks.js";
import { isDraft, PAGES, pageOf, readTree, SHARED } from "./files.js";

const MOST_KILLS_IN_A_ROW = 3;
/** What is saved within 0.2 s of a kill counts as the killed command's, as docs/undo.md says. */
const PAST_THE_KILL_MS = 250;
const MARKERS = { undo: "exclude", redo: "redo" };

const withoutDrafts = (tree) => Object.fromEntries(Object.entries(tree).filter(([path]) => !isDraft(path)));
const differing = (a, b) => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);

/** Runs the command, and kills it after some changes to the session's folder. Gives whether the log says it is done. */
async function tryOnce({ box, random }, session, action, isSpared) {
  const logSize = statSync(box.logPath(session)).size;
  const { child, done } = box.start([action, "--session", session]);
  let changesLeft = isSpared ? Infinity : random(PAGES * 3);
  const watcher = watch(box.path(session), () => changesLeft-- === 0 && child.kill("SIGKILL"));
  const { code, signal, stdout, stderr } = await done.finally(() => watcher.close());
  if (!signal) assert.equal(code, 0, `${action} failed: ${stdout}${stderr}`);
  const added = wholeLines(readFileSync(box.logPath(session)).toString("utf8", logSize));
  return { isKilled: signal === "SIGKILL", isDone: added.some(({ kind }) => kind === MARKERS[action]) };
}

/** After a kill, each file is exactly as it was before the command, or exactly as it will be after it. */
function checkKilled({ tally }, action, before, found, after) {
  const [changed, unchanged] = [differing(before, found), differing(found, after)];
  const damaged = changed.filter((path) => unchanged.includes(path));
  assert.deepEqual(damaged, [], `a killed ${action} tore or lost a file`);
  tally.count(changed.length && unchanged.length ? `${action}, half done` : `${action}, at its start or end`);
}

/** Repeats the command until it is done, as a person would. Gives the files as they are then. */
async function carryOut(storm, session, action) {
  const before = readTree(storm.box);
  const afterKills = [];
  for (let isOver = false; !isOver; ) {
    const { isKilled, isDone } = await tryOnce(storm, session, action, afterKills.length === MOST_KILLS_IN_A_ROW);
    if (isKilled) afterKills.push(readTree(storm.box));
    else assert.ok(isDone, `${action} succeeded, and the log does not say so`);
    isOver = isDone;
  }
  const after = readTree(storm.box);
  const drafts = Object.keys(after).filter((path) => isDraft(path) && !(path in before));
  assert.deepEqual(drafts, [], `${action} left drafts behind`);
  for (const found of afterKills) checkKilled(storm, action, ...[before, found, after].map(withoutDrafts));
  return withoutDrafts(after);
}

/** Call it while no other process works in the session's files. */
export async function undoAndRedo(storm, session) {
  const { box, random } = storm;
  const [ownPage, ownText] = [pageOf(session, random(PAGES)), `The person wrote this: ${random(1e9)}\n`];
  await sleep(PAST_THE_KILL_MS);
  box.write(ownPage, ownText);
  const start = withoutDrafts(readTree(box));
  const undone = await carryOut(storm, session, "undo");
  const redone = await carryOut(storm, session, "redo");
  assert.equal(undone[ownPage], ownText, "undo took away what the person wrote");
  assert.equal(redone[ownPage], ownText, "redo took away what the person wrote");
  const othersNotes = Object.keys(start).filter((path) => path.includes("/notes/") && !path.startsWith(session));
  assert.deepEqual(
    othersNotes.filter((path) => undone[path] !== start[path]),
    [],
    "undo took away another session's edit",
  );
  // Redo also completes an edit that was logged and then cut short, so the shared file may have gained a line.
  const hasAllLines = (path) => path === SHARED && redone[path].startsWith(start[path].replace("END\n", ""));
  const lost = differing(start, undone).filter((path) => redone[path] !== start[path] && !hasAllLines(path));
  assert.deepEqual(lost, [], "redo did not bring back what undo took away");
  if (isDeepStrictEqual(undone, redone)) return;

  assert.deepEqual(await carryOut(storm, session, "undo"), undone, "a second undo ended differently");
  // The next turn must also work after an undo that stands, and after a redo that nobody finished.
  const ending = random(3);
  if (ending === 0) assert.deepEqual(await carryOut(storm, session, "redo"), redone, "a second redo ended differently");
  if (ending === 1 && (await tryOnce(storm, session, "redo")).isKilled)
    checkKilled(storm, "redo", undone, withoutDrafts(readTree(box)), redone);
}
