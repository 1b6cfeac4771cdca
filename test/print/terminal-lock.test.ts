import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { BIN, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

/** Two asks on one terminal, each with a state folder of its own. Returns once both want an answer. */
async function twoAskers() {
  const script = ({ last }) => {
    const name = /^make (\w+)$/m.exec(last.text)?.[1];
    return name ? call("shell", { command: `touch ${name}.made` }) : { text: "over" };
  };
  const ask = `echo $$ > $1.pid; AGENT_HOME=$AGENT_HOME/$1 exec "${process.execPath}" "${BIN}" ask "make $1"`;
  const box = await sandbox({ script, files: { "ask.sh": ask } });
  const command = ["/bin/sh", "-c", "echo a b | xargs -n 1 -P 2 sh -c 'sh ask.sh $0; true'"];
  const terminal = openTerminal(box, [], { command });
  await until(() => box.requests.length === 2);
  await terminal.sees("Allow?");
  await sleep(700);
  expect(terminal.raw.match(/Allow\?/g)).toHaveLength(1);
  const first = /touch (\w)\.made\s+Allow/.exec(terminal.text())?.[1] ?? /touch (\w)/.exec(terminal.text())[1];
  const secondQuestion = () => until(() => terminal.raw.match(/Allow\?/g).length === 2);
  return { box, terminal, first, second: first === "a" ? "b" : "a", secondQuestion };
}

test("two asks on one terminal ask one at a time, and a yes approves only the command shown", async () => {
  const { box, terminal, first, second, secondQuestion } = await twoAskers();
  await terminal.type("y\ry\r");
  await secondQuestion();
  await terminal.type("n\r");
  await terminal.exited;
  expect(box.exists(`${first}.made`)).toBe(true);
  expect(box.exists(`${second}.made`)).toBe(false);
});

test("an asker that is killed frees the terminal", async () => {
  const { box, terminal, first, second, secondQuestion } = await twoAskers();
  process.kill(Number(box.read(`${first}.pid`)), "SIGKILL");
  await secondQuestion();
  await terminal.type("y\r");
  await terminal.exited;
  expect(box.exists(`${second}.made`)).toBe(true);
});
