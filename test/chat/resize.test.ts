import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { BIN, plainTurns, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const occurrences = (text, part) => text.split(part).length - 1;

test("a frame that reaches a window which has narrowed again leaves no stray rows", async () => {
  const terminal = openTerminal(await sandbox({ log: plainTurns(1) }), [], { columns: 42 });
  await terminal.sees("Ask anything");
  await terminal.type("/");
  await terminal.sees("/redo");
  // The chat is told of 100 columns when the window is already back at 42.
  const written = terminal.raw.length;
  terminal.child.resize(100, 24);
  await until(() => terminal.raw.slice(written).includes("tokens"));
  await terminal.type("\x7f");
  await terminal.sees("Ask anything");
  terminal.resize(42, 24);
  await terminal.type("end");
  await terminal.sees(/› end\n\ncustom\/m · ask · default · [\d.k]+$/);
  expect(terminal.text()).toMatch(/answer 0[^\n]*\n\n─{40}\n› end\n/);
});

test.skipIf(spawnSync("tmux", ["-V"]).error).each([900, 300])(
  "six resizes of a tmux pane, %i ms apart, leave one prompt",
  async (pause) => {
    const box = await sandbox();
    const options = { cwd: box.work, env: { ...box.env, LANG: "C.UTF-8" }, encoding: "utf8" };
    const tmux = (...args) => execFileSync("tmux", ["-S", join(box.work, "tmux"), "-f", "/dev/null", ...args], options);
    const pane = () => tmux("capture-pane", "-p", "-S", "-");
    const pid = Number(tmux("new-session", "-d", "-P", "-F", "#{pid}", "-x", "100", "-y", "30", process.execPath, BIN));
    onTestFinished(() => process.kill(pid));
    await until(() => pane().includes("Ask anything"), pane);
    for (const columns of [60, 120, 40, 90, 50, 80]) {
      tmux("resize-window", "-x", `${columns}`, "-y", "30");
      await sleep(pause);
    }
    await until(() => pane().includes("ask mode · session default"), pane);
    expect(occurrences(pane(), "─"), pane()).toBe(40);
    expect(occurrences(pane(), "Ask anything"), pane()).toBe(1);
    expect(occurrences(pane(), "custom/m"), pane()).toBe(1);
  },
);
