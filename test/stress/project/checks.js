// Compares what the processes printed with what the logs and the files hold.
import assert from "node:assert/strict";
import { ofKind, repeated } from "../log-checks.js";
import { SHARED } from "./files.js";

const eventsOf = (asks, wanted) =>
  asks.flatMap(({ events, session }) =>
    events.flatMap((event) => (event.type === wanted ? { ...event, session } : [])),
  );

export const sharedLines = (box) => box.read(SHARED).split("\n");

/** For turns that nothing has undone. `earlierLines` are those that the shared file had before them. */
export function checkEdits(box, asks, earlierLines) {
  const results = eventsOf(asks, "tool_result");
  assert.deepEqual(
    results.filter(({ status }) => status !== "ok"),
    [],
    "a call failed",
  );
  const lines = sharedLines(box);
  const edits = results.filter(({ name }) => name === "edit_file").map(({ id }) => id);
  assert.deepEqual(
    [...earlierLines, ...edits].filter((line) => !lines.includes(line)),
    [],
    "a reported edit was lost",
  );
  assert.deepEqual(repeated(lines), [], "an edit was made twice");
  for (const { id, session } of results.filter(({ name }) => name === "write_file")) {
    const path = `${session}/notes/${id}`;
    assert.equal(box.exists(path) && box.read(path), `${id}\n`, `${path} was reported as written, and is lost`);
  }
}

/** All that was printed is in the logs. `runs` has the id of a command for each time that it began. */
export function checkRecords(entries, asks, runs) {
  const said = new Set(ofKind(entries, "assistant").map(({ text }) => text));
  const answers = eventsOf(asks, "result");
  for (const { text } of [...answers, ...eventsOf(asks, "message")])
    assert.ok(said.has(text), `"${text.slice(0, 20)}" was printed, and is not in the log`);

  for (const ask of asks.filter((each) => eventsOf([each], "result").length))
    for (const { text } of eventsOf([ask], "steer"))
      assert.ok(ask.heard.has(text), `${ask.token} answered, and the model was never sent ${text}`);

  const finished = new Set(ofKind(entries, "tool_result").flatMap(({ id, status }) => (status ? [] : id)));
  const results = eventsOf(asks, "tool_result");
  assert.deepEqual(
    results.filter(({ id }) => !finished.has(id)),
    [],
    "a reported result is not in the log",
  );

  const begun = new Set(ofKind(entries, "tool_start").map(({ id }) => id));
  assert.deepEqual(repeated(runs), [], "a command ran twice");
  assert.deepEqual(
    runs.filter((id) => !begun.has(id)),
    [],
    "a command ran without a record",
  );
  return {
    turns: ofKind(entries, "user").length,
    answers: answers.length,
    commands: runs.length,
    edits: results.filter(({ name }) => name !== "shell").length,
    pointers: ofKind(entries, "pointers").length,
    summaries: ofKind(entries, "summary").length,
    undos: ofKind(entries, "exclude").length,
    redos: ofKind(entries, "redo").length,
  };
}
