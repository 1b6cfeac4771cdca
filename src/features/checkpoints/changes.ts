/** What some turns did, as their logs have it: the changes to each file, and the results of their calls. */
import { type FileChangeEntry, type LoggedTurn, ofKind } from "../../core/entries.ts";
import { toSteps } from "../../core/rounds.ts";
import type { SessionFiles } from "../../store/paths.ts";
import { getContent, storeAt } from "./store.ts";

export type ChangingTurn = LoggedTurn & { files: SessionFiles };

/** Null stands for no file, on either side. */
export type Change = Omit<FileChangeEntry, "after"> & { after: string | null; turn: ChangingTurn };

export const changesOf = (turns: ChangingTurn[]): Change[] =>
  turns.flatMap((turn) =>
    ofKind(turn.entries, "file_change").map((change) => ({ ...change, after: change.after || null, turn })),
  );

/** Only a command's change has its contents in a snapshot store. */
export const isByCommand = ({ store }: Change): boolean => Boolean(store);

/** A file's mode before its changes and after them. The file tools log no modes, as they change none. */
export const firstMode = (changes: Change[]): number | undefined =>
  changes.find(({ mode_before }) => mode_before)?.mode_before;
export const lastMode = (changes: Change[]): number | undefined =>
  changes.findLast(({ mode_after }) => mode_after)?.mode_after;

/** The changes that lead back. Undoing those is a redo. */
export const reversed = (changes: Change[]): Change[] =>
  changes.toReversed().map((change) => ({
    ...change,
    before: change.after,
    after: change.before,
    mode_before: change.mode_after,
    mode_after: change.mode_before,
    new_folder: undefined,
  }));

export function byPath(changes: Change[]): Map<string, Change[]> {
  const groups = new Map<string, Change[]>();
  for (const change of changes) groups.set(change.path, [...(groups.get(change.path) ?? []), change]);
  return groups;
}

/** The content with this hash, from wherever one of the changes has it stored. */
export function storedContent(state: string, changes: Change[], hash: string): Buffer | undefined {
  for (const { store, turn } of changes) {
    const content = getContent(store ? storeAt(state, store) : turn.files.blobs, hash);
    if (content) return content;
  }
  return undefined;
}

/** The output of each call of a tool that succeeded. */
export const resultsOf = (turns: LoggedTurn[], tool: string): string[] =>
  turns
    .flatMap(({ entries }) => toSteps(entries))
    .flatMap((step) => (step.kind === "round" ? step.calls : []))
    .flatMap(({ call, result }) =>
      call.name === tool && result && (result.status ?? "ok") === "ok" ? result.output : [],
    );

/** Undo takes back what these tools do, or their feature says what stays. */
const ACCOUNTED_FOR = "write_file edit_file memory schedule_followup spawn_agent send_agent_message remove_agent".split(
  " ",
);

/** True if the turn ran a command, or started another tool whose effects undo cannot take back. */
export const mayLeaveEffects = ({ entries }: LoggedTurn): boolean =>
  toSteps(entries).some((step) =>
    step.kind === "round"
      ? step.calls.some(({ call, started }) => started && !ACCOUNTED_FOR.includes(call.name))
      : step.kind === "user" && step.origin === "shell",
  );
