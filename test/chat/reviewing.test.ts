import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { deferred } from "../../src/core/abort.ts";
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
  await terminal.type("\x0f");
  await terminal.sees("Open which output?");
  await terminal.type("a.txt", "\r");
  await terminal.sees("── edit_file a.txt ──");
  expect(terminal.text().split("── edit_file a.txt ──")[1]).toMatch(change);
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

test("keys that arrive in one read each reach the dialog that they were typed for", async () => {
  const box = await sandbox({ env: { AGENT_BASE_URL: "", AGENT_API_KEY: "", AGENT_PROTOCOL: "", AGENT_MODEL: "" } });
  const terminal = openTerminal(box, []);
  await terminal.sees("No model is set up");
  await terminal.type(`local\rLM\r${box.server.origin}\r`);
  await terminal.sees("Which model?");
  expect(terminal.text()).not.toContain("✗");
});

test("narrowing the window to 40 columns does not wrap the rule", async () => {
  const terminal = openTerminal(await sandbox(), [], { columns: 160 });
  await terminal.sees("Ask anything");
  terminal.resize(40, 24);
  expect(terminal.text().match(/─+/g)).toEqual(["─".repeat(40)]);
});

test("the hint that Ctrl+C stops the turn goes when the turn ends, as the key would then quit", async () => {
  const held = deferred();
  const terminal = openTerminal(await sandbox({ script: [() => held.promise] }), ["chat", "go"]);
  await terminal.sees("Enter steers");
  await terminal.type("draft", "\x03");
  await terminal.sees("again stops the turn");
  held.resolve("Done.");
  await terminal.sees(/Done\..*Ask anything/s);
  expect(terminal.text()).not.toContain("again stops the turn");
});
