import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

test("the end of a long line shows in the approval and in /diff, which can show one file whole", async () => {
  const box = await sandbox({
    files: { "a.txt": `${"word ".repeat(19)}false\n` },
    script: [
      call("edit_file", { path: "a.txt", old: "false", new: "true" }),
      call("write_file", { path: "big.txt", content: `${"line\n".repeat(499)}the last\n` }),
      "Done.",
    ],
  });
  const terminal = openTerminal(box, [], { env: { NO_COLOR: "1" } });
  const change = /↪ - .*false\n +\^{5}\n {2}1 \+ word.*\n {2}↪ \+ .*true\n +\^{4}\n/;
  await terminal.sees("Ask anything");
  await terminal.type("go", "\r");
  for (const shown of [change, "500 + the last"]) {
    await terminal.sees(shown);
    await sleep(600);
    await terminal.type("y", "\r");
  }
  await terminal.sees("Done.");
  await terminal.type("/diff", "\r");
  await terminal.sees("300 more lines (/diff FILE shows all)");
  expect(terminal.text().split("a.txt +1 -1")[1]).toMatch(change);
  await terminal.type("/diff big", "\r");
  await terminal.sees(/› \/diff big\n\nbig\.txt added \+500\n.*500 \+ the last/s);
});

test("the chat asks the terminal to name keys on any layout, and Ctrl+C works on a Cyrillic one", async () => {
  const terminal = openTerminal(await sandbox(), []);
  await terminal.sees("Ask anything");
  expect(terminal.raw).toContain("\x1b[>5u");
  await terminal.type("привет", "\x1b[57400;129u");
  await terminal.sees("привет1");
  await terminal.type("\x1b[1089::99;133u");
  await terminal.sees("Ask anything");
});
