import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { statusParts } from "../../src/chat/components/status-parts.ts";
import { firstState, newStore } from "../../src/chat/state/store.ts";
import { newAttention } from "../../src/chat/terminal/attention.ts";
import { call } from "../support/fake-server.js";
import { BIN, KEY } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const occurrences = (text, part) => text.split(part).length - 1;

test("the status line shows the branch, the cost and running commands as they change", async () => {
  const box = await sandbox({
    config: { providers: { custom: { prices: { m: { input: 0, output: 100_000 } } } } },
    files: { ".git/HEAD": "ref: refs/heads/main\n" },
    script: [call("shell", { command: "until [ -e stop ]; do sleep 0.1; done", background: true }), "Started."],
  });
  const terminal = openTerminal(box, ["chat", "--yes"], { columns: 140 });
  await terminal.sees("work (main)");
  box.write(".git/HEAD", "ref: refs/heads/fix\n");
  await terminal.sees("work (fix)");
  await terminal.type("go", "\r");
  await terminal.sees(/Started\..* · 1 command running$/s);
  const [, cost] = /(\$[\d.]+) · 1 command/.exec(terminal.text());
  expect((await box.run(["usage"])).stdout).toContain(cost);
  box.write("stop", "");
  await terminal.sees(/ tokens · \$[\d.]+$/);
});

test("a cost from list prices is marked as `usage` marks it, and one from the config's prices is not", async () => {
  const box = await sandbox({ env: { AGENT_MODEL: "openai/gpt-4.1" } });
  const openai = { base_url: box.server.url, api_key: KEY };
  async function statusAfterTurn(settings) {
    box.configure({ providers: { openai: settings } });
    const terminal = openTerminal(box, ["chat", "go"], { columns: 140 });
    await terminal.sees(/Ask anything.*\$[\d.]+\*?$/s);
    return terminal.text().split("\n").at(-1);
  }
  expect(await statusAfterTurn(openai)).toMatch(/\$[\d.]+\*$/);
  expect(await statusAfterTurn({ ...openai, prices: { "gpt-4.1": { input: 1, output: 1 } } })).toMatch(/\$[\d.]+$/);
});

test("the status line gives way part by part, and never outgrows the window", () => {
  const status = {
    model: "anthropic/claude-sonnet-4-5",
    mode: "auto",
    thinking: "high",
    session: "shop-k3x9q1",
    project: "shop",
    branch: "main",
    tokens: 50_000,
    window: 200_000,
    cost: 1.5,
    processes: 2,
  };
  const line = (width) =>
    Object.values(statusParts(status, 12, width))
      .filter(Boolean)
      .join(" · ");
  expect(line(80)).toBe("claude-sonnet-4-5 · auto · high · shop (main) · 25% · $1.50 · 2 running · 12s");
  expect(line(40)).toBe("claude-sonnet-… · auto · 25% · 2 running");
  for (let width = 33; width < 160; width++) expect(line(width).length).toBeLessThanOrEqual(width);
});

test.each([
  [true, 1],
  [false, 0],
])("with notify: %s an approval rings %i times; the title tells of it, and is put back", async (notify, bells) => {
  const box = await sandbox({ config: { notify }, script: [call("write_file", { path: "a", content: "a" })] });
  const terminal = openTerminal(box, [], {
    command: ["sh", "-c", `printf '\\033]2;mine\\033\\\\'; exec "$0" "$1"`, process.execPath, BIN],
  });
  terminal.emulator.options.windowOptions = { pushTitle: true, popTitle: true };
  const titles = [];
  terminal.emulator.onTitleChange((title) => titles.push(title));
  await terminal.sees("custom/m");
  await terminal.type("go", "\r");
  await terminal.sees("Allow it?");
  expect(titles.at(-1)).toBe("Needs an answer · turnlog");
  expect(occurrences(terminal.raw, "\x07")).toBe(bells);
  terminal.child.kill("SIGTERM");
  await terminal.exited;
  expect(titles.at(-1)).toBe("mine");
});

test.each([
  ["a long turn", 11_000, false, ["\x1b]9;Done · turnlog\x1b\\"]],
  ["a short turn", 2000, false, []],
  ["a long turn that the person stopped", 11_000, true, []],
])("the notifications after %s", (_, ms, isStopped, expected) => {
  const written = [];
  const attention = newAttention({ TERM_PROGRAM: "iTerm.app" }, (codes) => written.push(codes));
  const store = newStore(firstState({}, {}, []), () => attention.see(store.state));
  const controller = new AbortController();
  attention.take();
  store.act.setNotifies(true);
  store.act.startWork({ controller, started: 0 });
  store.act.tick(ms);
  if (isStopped) controller.abort();
  store.act.endWork();
  expect(written.filter((codes) => codes.startsWith("\x1b]9;"))).toEqual(expected);
});

test("a screen reader gets still text, the selected answer in words, and each row once", async () => {
  const box = await sandbox({ script: [call("write_file", { path: "a", content: "a" }), "All written."] });
  const terminal = openTerminal(box, [], { env: { INK_SCREEN_READER: "true" } });
  await terminal.sees(/Message:$/);
  await terminal.type("go", "\r");
  await terminal.sees("(selected) 1. Yes, once");
  await sleep(600);
  await terminal.type("\r");
  await terminal.sees(/All written\.\ncustom\/m.*\nMessage:$/);
  expect(occurrences(terminal.text(), "custom/m")).toBe(1);
  expect(terminal.raw).not.toMatch(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏─]|\x1b\[\?25l/);
});
