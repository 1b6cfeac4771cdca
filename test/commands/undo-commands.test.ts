import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { openStore, prune, putContent, storeAt } from "../../src/features/checkpoints/store.ts";
import { call } from "../support/fake-server.js";
import { KEY, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const shell = (command) => call("shell", { command });
const git = (box, args, input?) => execFileSync("git", args, { cwd: box.work, env: box.env, input, stdio: "pipe" });
async function project(script, files = {}) {
  const box = await sandbox({ script, files });
  git(box, ["init", "-q"]);
  git(box, ["add", "-A"]);
  return box;
}
const treeOf = (box) =>
  readdirSync(box.work, { recursive: true, withFileTypes: true })
    .map((entry) => ({ entry, path: join(entry.parentPath, entry.name) }))
    .filter(({ path }) => !path.includes("/.git"))
    .map(({ entry, path }) => {
      if (entry.isSymbolicLink()) return `${path} -> ${readlinkSync(path)}`;
      return entry.isFile() ? `${path} ${statSync(path).mode} ${readFileSync(path, "utf8")}` : path;
    })
    .sort();

test("undo, redo and the patch of diff each give the exact tree, and git's index is not touched", async () => {
  const files = { a: "1\r\n", gone: "x", run: "r", "d/in": "i", f: "f", 'we ird\n"é': "w", link: "was a file\n" };
  const command = `printf '2\\r\\n\\033[1m \\n\\n' >a; rm -r gone d f link; chmod +x run; ln -s a link; echo d >d
    mkdir -p f/g; echo n >f/g/n; echo more >>we*; touch empty; printf 'z \\n' >z`;
  const box = await project([shell(command), call("write_file", { path: "tool", content: "t" }), "done"], files);
  const [before, index] = [treeOf(box), readFileSync(box.path(".git/index"))];
  await box.ask("go", "--yes");
  const after = treeOf(box);
  expect(after).not.toEqual(before);
  const patch = (await box.run(["diff"])).stdout;
  for (const _ of [1, 2]) {
    await box.run(["undo"]);
    expect(treeOf(box)).toEqual(before);
    await box.run(["redo"]);
    expect(treeOf(box)).toEqual(after);
  }
  await box.run(["undo"]);
  expect(readFileSync(box.path(".git/index"))).toEqual(index);
  git(box, ["apply"], patch);
  expect(treeOf(box)).toEqual(after);
});

test("the person's edits between two commands are neither undone nor in the diff", async () => {
  const steps = [shell("sed -i.x s/a/A/ both; rm both.x"), shell("sed -i.x s/e/E/ both; rm both.x; echo n >new"), "ok"];
  const script = () => {
    if (steps.length === 2)
      for (const name of ["both", "mine"]) box.write(name, "A\nb\nMINE\nd\ne\n".replace("d", "d\nd"));
    return steps.shift();
  };
  const box = await project(script, { both: "a\nb\nc\nd\nd\ne\n", mine: "old" });
  await box.ask("go", "--yes");
  const { stdout } = await box.run(["diff"]);
  expect(stdout).toContain("+E");
  expect(stdout).not.toContain("MINE");
  expect((await box.run(["undo"])).stdout).toContain(`Left ${box.path("both")} alone`);
  for (const name of ["both", "mine"]) expect(box.read(name)).toContain("MINE");
  expect(box.exists("new")).toBe(false);
});

test("a command that changes the ignore rules loses nothing, and a huge file is named", async () => {
  const files = { ".gitignore": "private\n", private: "p", shown: "s", huge: Buffer.alloc(21 * 1024 * 1024) };
  const box = await sandbox({ script: [shell("echo shown >.gitignore; echo t >shown; echo >huge"), "ok"], files });
  git(box, ["init", "-q"]);
  await box.ask("go", "--yes");
  expect((await box.run(["undo"])).stdout).toContain(`Left ${box.path("huge")} alone: no copy was kept`);
  expect([".gitignore", "private", "shown"].map(box.read)).toEqual(["private\n", "p", "s"]);
});

test("git's settings have no say in a snapshot, and a nested repository is covered", async () => {
  const box = await project([shell("rm crlf inner/f"), "ok"], { crlf: "a\r\n", "inner/f": "i" });
  git(box, ["init", "-q", "inner"]);
  box.write(".gitattributes", "* text=auto filter=mark");
  git(box, ["config", "filter.mark.smudge", "echo filtered"]);
  await box.ask("go", "--yes");
  await box.run(["undo"]);
  expect(["crlf", "inner/f"].map(box.read)).toEqual(["a\r\n", "i"]);
});

test("a command whose agent was killed is undone, without what the person wrote afterwards", async () => {
  const box = await project([shell("echo 2 >a; touch started; sleep 2")], { a: "1", mine: "old" });
  const run = box.start(["ask", "go", "--yes"]);
  await until(() => box.exists("started"));
  run.child.kill("SIGKILL");
  await sleep(400);
  box.write("mine", "new");
  await box.run(["undo"]);
  expect(["a", "mine"].map(box.read)).toEqual(["1", "new"]);
});

test("what a killed command changed stays with its turn when the person's own command comes next", async () => {
  const box = await project([shell("echo 2 >a; touch started; sleep 30")], { a: "1" });
  const run = box.start(["ask", "go", "--yes"]);
  await until(() => box.exists("started"));
  run.child.kill("SIGKILL");
  await run.done;
  const chat = openTerminal(box, []);
  await chat.sees("Ask anything");
  await chat.type("!echo $((6 * 7))", "\r");
  await chat.sees(/^ +42$/m);
  chat.child.kill("SIGKILL");
  await chat.exited;
  await box.run(["undo"]);
  expect(box.read("a")).toBe("2\n");
  await box.run(["undo"]);
  expect(box.read("a")).toBe("1");
});

test("redo brings turns back in order, for the model, export and search, until a new turn", async () => {
  const box = await sandbox({ script: () => "ok" });
  for (const word of ["apple", "banana"]) await box.ask(word);
  for (const command of ["undo", "undo"]) await box.run([command]);
  expect((await box.run(["redo"])).stdout).toContain('Redid "apple"');
  expect((await box.run(["export"])).stdout).toContain("apple");
  expect((await box.run(["history", "--search", "apple"])).stdout).not.toMatch(/undone|excluded|taken back/);
  await box.ask("cherry");
  expect(JSON.stringify(box.requests.at(-1))).toContain("apple");
  expect(JSON.stringify(box.requests.at(-1))).not.toContain("banana");
  expect((await box.run(["redo"])).code).toBe(1);
});

test("diff masks keys and leaves secret files out", async () => {
  const box = await project([shell("cp key copy; echo TOKEN=hush >.env"), "ok"], { key: KEY });
  await box.ask("go", "--yes");
  const { stdout } = await box.run(["diff"]);
  expect(stdout).toContain("+[redacted]");
  expect(stdout).not.toContain("hush");
});

test("the person is told once where no snapshot can be taken", async () => {
  const box = await project([shell("true"), shell("true"), "ok"]);
  box.write("../agent/snapshots", "in the way");
  expect((await box.ask("go", "--yes")).stderr.match(/Undo cannot take back/g)).toHaveLength(1);
});

test("the store drops expired contents and the oldest beyond its cap, but none that a file has now", async () => {
  const box = await sandbox();
  const store = storeAt(box.home, "one");
  openStore(store);
  const [recent, , , current] = [1, 2, 40, 50].map((days) => {
    const name = putContent(store, Buffer.alloc(100, days));
    utimesSync(join(store, name), 0, Date.now() / 1000 - days * 86400);
    return name;
  });
  prune(box.home, store, new Set([current]), 150);
  expect(readdirSync(store).sort()).toEqual([recent, current, "pruned"].sort());
});

test("a store that is deleted between two commands is filled again", async () => {
  const steps = [shell("true"), shell("rm a"), "ok"];
  const script = () => {
    if (steps.length === 2) rmSync(join(box.home, "snapshots"), { recursive: true });
    return steps.shift();
  };
  const box = await project(script, { a: "1" });
  await box.ask("go", "--yes");
  await box.run(["undo"]);
  expect(box.read("a")).toBe("1");
});

test("the chat shows the plan and asks before an undo that must leave a file alone", async () => {
  const box = await project([shell("echo 2 >a; echo 2 >b"), "ok"], { a: "1", b: "1" });
  await box.ask("go", "--yes");
  box.write("b", "mine");
  const chat = openTerminal(box, []);
  await chat.sees("custom/m · ");
  await chat.type("/diff", "\r");
  await chat.sees("b +1 -1");
  await chat.type("/undo", "\r");
  await chat.sees("Leaves");
  expect(box.read("a")).toBe("2\n");
  await sleep(600);
  await chat.type("\r");
  await chat.sees("Undid");
  expect(["a", "b"].map(box.read)).toEqual(["1", "mine"]);
  await chat.type("/redo", "\r");
  await chat.sees("Redid");
  expect(box.read("a")).toBe("2\n");
  await chat.type("/quit", "\r");
  await chat.exited;
});

test("undo speaks of what it cannot take back only if there may be something", async () => {
  const script = [shell("true"), "ok", call("schedule_followup", { prompt: "look", delay_minutes: 5 }), "ok"];
  const box = await sandbox({ script, config: { followups: {} } });
  for (const message of ["Run it", "Book it."]) await box.ask(message, "--yes");
  const { stdout } = await box.run(["undo"]);
  expect(stdout).toMatch(/^Undid "Book it\."\n/);
  expect(stdout).not.toContain("not undone");
  expect((await box.run(["undo"])).stdout).toContain("What shell commands and other tools did is not undone.");
});
