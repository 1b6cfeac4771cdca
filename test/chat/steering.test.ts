import { expect, test } from "vitest";
import { deferred } from "../../src/core/abort.ts";
import { call } from "../support/fake-server.js";
import { plainTurns, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const [ESC, UP, TAB] = ["\x1b", "\x1b[A", "\t"];
/** In this form, lines that a busy machine delivers in one read are not taken for a paste. */
const ENTER = "\x1b[13u";

/** A chat whose model holds its first reply until `release` gives it. */
async function chat({ script = [], ...settings } = {}) {
  const { promise, resolve: release } = deferred();
  const box = await sandbox({ script: [() => promise, ...script], ...settings });
  const terminal = openTerminal(box, []);
  await terminal.sees("Ask anything");
  const said = () =>
    box.entries().flatMap(({ kind, text }) => (kind === "user" || kind === "steer" ? `${kind}: ${text}` : []));
  return { box, terminal, release, said };
}

test("Enter steers the turn, Tab waits for its end, and a later chat draws both", async () => {
  const { box, terminal, release, said } = await chat({ script: ["with tabs", "tested"] });
  await terminal.type("go", ENTER);
  await until(() => box.requests.length);
  await terminal.type("then test", TAB, "use tabs", ENTER);
  await terminal.sees("steering: use tabs\nqueued: then test");
  release(call("search_files"));
  const drawn = /search_files.*\n\n› use tabs\n\nwith tabs\n\n› then test\n\ntested/;
  await terminal.sees(drawn);
  expect(terminal.text()).not.toContain("steering:");
  expect(said()).toEqual(["user: go", "steer: use tabs", "user: then test"]);
  await openTerminal(box, []).sees(drawn);
});

test.each([
  ["Up", UP],
  ["stopping the turn", ESC],
])("%s puts an undelivered message back into the draft", async (_, key) => {
  const { box, terminal, release, said } = await chat();
  await terminal.type("go", ENTER);
  await until(() => box.requests.length);
  await terminal.type("never mind", ENTER);
  await terminal.sees("steering: never mind");
  await terminal.type(key);
  await terminal.sees("─\n› never mind");
  release("done");
  await terminal.sees(/done|Stopped/);
  expect(said()).toEqual(["user: go"]);
});

test("Enter steers the turn of another process that the chat follows", async () => {
  const { box, terminal, release } = await chat({ script: ["Bonjour"] });
  const script = box.start(["ask", "greet"]);
  await until(() => box.requests.length);
  await terminal.type("in French", ENTER);
  await terminal.sees("steering: in French");
  await terminal.type("x", "\x7f");
  release("Hello");
  expect((await script.done).stdout).toBe("Bonjour\n");
  await terminal.sees(/Hello\n\n› in French\n\nBonjour/);
  await terminal.sees("Ask anything");
});

test("a message that comes too late for a turn becomes the next one", async () => {
  const { box, terminal, said } = await chat({ script: ["here"] });
  const script = box.start(["ask", "greet"]);
  await until(() => box.requests.length);
  script.child.kill("SIGKILL");
  await script.done;
  await terminal.type("still there?", ENTER);
  await terminal.sees("› still there?\n\nhere");
  expect(said()).toEqual(["user: greet", "user: still there?"]);
});

test("a message after a queued command waits for that command", async () => {
  const { terminal, release, said } = await chat({ script: ["afresh"] });
  await terminal.type("go", ENTER);
  await terminal.sees("Working");
  await terminal.type("/new", ENTER);
  await terminal.sees("queued: /new");
  await terminal.type("another topic", ENTER);
  await terminal.sees("queued: /new\nqueued: another topic");
  release("done");
  await terminal.sees("afresh");
  expect(said()).toEqual(["user: go", "user: another topic"]);
});

test("a mistyped command reaches neither the model nor the next line, and /new is never suggested", async () => {
  const { box, terminal } = await chat({ log: plainTurns(1) });
  await terminal.type("/difff", ENTER, "/now", ENTER, "/diff-all", ENTER, "/undo", ENTER);
  await until(() => box.kinds().includes("exclude"), terminal.text);
  expect(terminal.text()).toContain('There is no command /difff. Did you mean "/diff"?');
  expect(terminal.text()).not.toContain("/new");
  expect(box.requests).toEqual([]);
});
