/** Cuts a copied session back to an earlier moment. What is left of each log is its start, so every offset stays true. */
import { rmSync, truncateSync } from "node:fs";
import type { Entry, LoggedTurn, UserEntry } from "../core/entries.ts";
import { AgentError } from "../core/errors.ts";
import { asObject } from "../core/json.ts";
import { resultsOf } from "../features/checkpoints/changes.ts";
import { agentStore, conversationsIn } from "../features/sub-agents/storage.ts";
import { readJson, storing } from "../store/files.ts";
import { entriesForward } from "../store/log-forward.ts";
import { entriesBackward, logSize } from "../store/log-reader.ts";
import { turnId, turnsBackward, USER_LINE } from "../store/log-turns.ts";
import type { SessionFiles } from "../store/paths.ts";
import { readSkip, writeSkip } from "../store/skip.ts";
import type { Session } from "../turn/session-lock.ts";

/** Ids of turns, as `history` gives them. With neither, a fork has all of the session. */
export interface ForkPoint {
  /** The fork has the context as it was when this turn ended, even if the turn was undone or closed since. */
  at?: string;
  /** The fork has the context as it was when this turn's message was sent. */
  before?: string;
}

interface Cut {
  /** How many bytes of the session's log stay. */
  length: number;
  /** When the turn at the cut began, if the log says. */
  time?: string;
  /** That turn, if the fork has it. */
  lastTurn?: LoggedTurn;
}

const isUndo = (entry: Entry): entry is Entry & { kind: "exclude" } =>
  entry.kind === "exclude" && (entry.reason ?? "undo") === "undo";

/** Where a session's log is cut for a fork; undefined for a whole copy. */
export function findCut({ name, files }: Session, { at, before }: ForkPoint): Cut | undefined {
  const id = at ?? before;
  if (id === undefined) return undefined;
  const turn = findTurn(files.log, id);
  if (!turn) {
    throw new AgentError(
      "usage",
      `The session "${name}" has no turn ${JSON.stringify(id)}. For the ids, see: agent history -s ${name}`,
    );
  }
  const { time } = turn.entry;
  if (at === undefined) return { length: turn.offset, time };
  const length = endOfTurn(files.log, turn.offset);
  const [lastTurn] = turnsBackward(files.log, { from: turn.offset, to: length });
  return { length, time: time ?? startOfNextTurn(files.log, length), lastTurn };
}

function findTurn(log: string, id: string): { entry: UserEntry; offset: number } | undefined {
  const place = Number(/^@(\d{1,15})$/.exec(id)?.[1] ?? -1);
  const lines = place < 0 ? entriesBackward(log, USER_LINE) : entriesForward(log, place, place + 1);
  for (const { entry, offset } of lines)
    if (entry.kind === "user" && turnId(entry, offset) === id) return { entry, offset };
  return undefined;
}

function startOfNextTurn(log: string, from: number): string | undefined {
  for (const { entry } of entriesForward(log, from)) if (entry.kind === "user") return entry.time;
  return undefined;
}

/** Where a turn ends. What `undo`, `new` and `compact` appended stands among its lines, but came after it. */
function endOfTurn(log: string, start: number): number {
  let closed: number | undefined;
  let summarised: number | undefined;
  let next = logSize(log);
  for (const { entry, offset } of entriesForward(log, start)) {
    if (entry.kind === "user" && offset > start) {
      next = offset;
      break;
    }
    if (closed !== undefined) continue;
    if (entry.kind === "new" || isUndo(entry)) closed = offset;
    else if (entry.kind === "summary") summarised ??= offset;
    // The turn went on, so that summary was its own.
    else if (/^(assistant|tool_call|tool_result)$/.test(entry.kind)) summarised = undefined;
  }
  return summarised ?? closed ?? next;
}

/** Cuts the copy of a session, and takes its sub-agents back to the same moment. */
export function cutBack(copy: SessionFiles, cut: Cut): void {
  const { length, time, lastTurn } = cut;
  const agents = agentStore(copy);
  // Those of auto_spawn are created only once in a session, so they stay, with no messages.
  const automatic = Object.values(agents.autoSpawned()).map((note) => asObject(note).id);
  const spawned = resultsOf(lastTurn ? [lastTurn] : [], "spawn_agent").map((output) => output.split("\n")[0]);
  for (const { id, created } of agents.living()) {
    const stays = !time || created < time || automatic.includes(id) || spawned.includes(id);
    if (!stays) rmSync(agents.filesOf(id).folder, { recursive: true });
  }
  for (const files of conversationsIn(copy)) shorten(files, subAgentLength(files.log, cut));
  shorten(copy, length);
}

/** A sub-agent's log ends before the first message or undo that came after the cut. The last turn's own messages stay. */
function subAgentLength(log: string, { time, lastTurn }: Cut): number {
  let end: number | undefined;
  for (const { entry, offset } of entriesForward(log)) {
    if (entry.kind !== "user" && !isUndo(entry)) continue;
    if (time && (entry.time ?? "") >= time) end ??= offset;
    if (entry.kind === "user" && lastTurn && entry.sender === lastTurn.id) end = undefined;
  }
  return end ?? logSize(log);
}

function shorten({ log, skip }: SessionFiles, length: number): void {
  if (length === logSize(log)) return;
  storing(log, () => truncateSync(log, length));
  // The start of the context may have been moved by a turn that is gone. What is known of the window still holds.
  for (const model of Object.keys(readJson(skip))) writeSkip(skip, model, { learnt: readSkip(skip, model).learnt });
}
