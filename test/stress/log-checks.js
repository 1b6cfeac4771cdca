// What must be true of a log after any storm.
import assert from "node:assert/strict";

export const TOKEN = /ask-\d+/g;

/** The values on the lines of a text. A kill may have torn a line, which is passed over. */
export const wholeLines = (text) =>
  text.split("\n").flatMap((line) => {
    try {
      return JSON.parse(line);
    } catch {
      return [];
    }
  });

export const ofKind = (entries, wanted) => entries.filter(({ kind }) => kind === wanted);

/** Each call has exactly one result, and all that a turn says and calls carries that turn's token. */
export function checkTurnsAreWhole(entries) {
  let turn;
  const open = new Set();
  for (const entry of entries) {
    if (entry.kind === "user") assert.deepEqual([...open], [], `calls were left open before ${entry.text}`);
    if (entry.kind === "user") turn = entry.text;
    if (entry.kind === "tool_call") open.add(entry.id);
    if (entry.kind === "tool_result") assert.ok(open.delete(entry.id), `${entry.id} has two results, or no call`);
    for (const token of (entry.arguments ?? entry.text ?? "").match(TOKEN) ?? [])
      assert.equal(token, turn, "two turns interleave");
  }
}

/** The items that a list has more than once. */
export function repeated(items) {
  const seen = new Set();
  return items.filter((item) => seen.has(item) || !seen.add(item));
}
