import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { offerCompletions } from "../../src/chat/editor/completion.ts";
import { draftOf } from "../../src/chat/editor/draft.ts";
import { firstState, newStore } from "../../src/chat/state/store.ts";
import { matchingLines } from "../../src/tools/search-lines.ts";
import { sieveFor } from "../../src/tools/search-sieve.ts";
import { KEY, until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

async function search(box, args, cwd = box.work) {
  box.server.script = [{ calls: [{ name: "search_files", args }] }];
  expect((await box.run(["ask", "go"], { cwd })).code).toBe(0);
  return box.requests.at(-1).results.at(-1);
}
const run = (box, program, ...args) => execFileSync(program, args, { cwd: box.work, env: box.env, encoding: "utf8" });
const git = (box, line) => run(box, "git", "-c", "user.name=A", "-c", "user.email=a@example.com", ...line.split(" "));
const sorted = (text) => text.trim().split("\n").sort();
const empty = (names) => Object.fromEntries(names.split(" ").map((name) => [name, ""]));

test("context lines are the ones that grep gives", async () => {
  const files = { a: "x\n1\n2\nx\nx\n3\n\n5\n6\n7\nx\n8\n", b: "1\n2\n3\nx" };
  const box = await sandbox({ files });
  for (const context of [1, 2, 9])
    expect(await search(box, { pattern: "x", context })).toBe(run(box, "grep", `-nC${context}`, "x", "a", "b"));
  expect([...matchingLines("a\n\nb\n", /^$/gm, "f", 0)]).toEqual(["f:2:"]);
});

test("a search lists what git lists, in a worktree too", async () => {
  const box = await sandbox({
    files: {
      ...empty("a.txt a.log kept.log a.xdg a.own a.local out/a out/kept sub/out/a sub/out/b.log sub/b.xdg"),
      ".gitignore": "*.log\nout/\n",
      "sub/.gitignore": "!out/\n!b.xdg\n",
      "../home/.config/git/ignore": "*.xdg\n",
      "../home/own-ignore": "*.own\n",
    },
  });
  git(box, "init -q");
  box.write(".git/info/exclude", "*.local\n/tree\n");
  git(box, "add -f kept.log out/kept");
  git(box, "commit -qm first");
  git(box, "worktree add -q tree");
  for (const name of ["tree/b.local", "tree/b.txt"]) box.write(name, "");
  for (const setting of ["core.quotePath false", "core.excludesFile ~/own-ignore"]) {
    git(box, `config --global ${setting}`);
    for (const folder of [".", "sub", "tree"])
      expect(sorted(await search(box, {}, box.path(folder)))).toEqual(
        sorted(git(box, `-C ${folder} ls-files -co --exclude-standard`)),
      );
  }
});

test("a repository inside another follows its own rules, and its config runs nothing", async () => {
  const box = await sandbox({ files: { ".gitignore": "*.log", ...empty("a.log inner/a.log inner/a.tmp") } });
  git(box, "init -q");
  git(box, "init -q inner");
  git(box, "add .gitignore");
  run(box, "git", "config", "core.fsmonitor", "touch ran");
  box.write("inner/.git/info/exclude", "*.tmp");
  expect(await search(box, {})).toBe(".gitignore\ninner/a.log\n");
  expect(box.exists("ran")).toBe(false);
});

test("UTF-16 and long files are searched, and a huge binary one is passed over", async () => {
  const wide = Buffer.from("\ufeffone\r\nthe needle\r\n", "utf16le");
  const box = await sandbox({ files: { binary: "needle\0", long: `${"line\n".repeat(99_999)}needle`, wide } });
  truncateSync(box.path("binary"), 2 ** 30);
  expect(await search(box, { pattern: "needle$" })).toBe("long:100000:needle\nwide:2:the needle\n");
});

test("a key is masked before a context line is cut, and a pattern cannot probe it", async () => {
  const box = await sandbox({ files: { a: `needle\n${"x".repeat(285)}${KEY}\n` } });
  expect(await search(box, { pattern: "needle", context: 1 })).toContain("x[redacted]");
  expect(await search(box, { pattern: "redacted|sk-made" })).toBe(await search(box, { pattern: "redacted|sk-other" }));
});

test("a search that is large enough for two threads misses nothing and keeps its order", async () => {
  const box = await sandbox();
  const names = Array.from({ length: 12_000 }, (_, n) => `d${100 + Math.floor(n / 100)}/${100_000 + n}`);
  for (const [n, name] of names.entries()) box.write(name, n % 199 ? "needles" : "needle");
  const hits = names.filter((_, n) => n % 199 === 0).map((name) => `${name}:1:needle\n`);
  expect(await search(box, { pattern: "needle$" })).toBe(hits.join(""));
}, 60_000);

test("the sieve never drops a text that matches", () => {
  const pieces = String.raw`x y xy yx X é . ? * + {0} {1,2} | (x|y) (?!xy) [x|(] \. \x78 \b \170 \( {`.split(" ");
  const joined = (parts) => fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((each) => each.join(""));
  const holds = (source, text, flags) => {
    let pattern: RegExp;
    try {
      pattern = new RegExp(source, flags);
    } catch {
      return true;
    }
    return !pattern.test(text) || sieveFor(pattern)(Buffer.from(text));
  };
  fc.assert(fc.property(joined(pieces), joined([..."xyxyXé.({"]), fc.constantFrom("", "i"), holds), {
    numRuns: 20_000,
  });
});

test("@ offers a file named in full first, however many others hold its name", async () => {
  const box = await sandbox({ files: { "z/note.md": "" } });
  for (let n = 0; n < 5000; n++) box.write(`a${n % 500}/${n}-note.md`, "");
  const caller = { runtime: { folder: box.work, env: box.env } };
  const chat = Object.assign(
    newStore(firstState({}, box.env, []), () => {}),
    { caller, screen: { updateNow() {} } },
  );
  chat.act.setDraft(draftOf("@note.md"));
  offerCompletions(chat);
  await until(() => chat.state.completion?.items[0].label === "@z/note.md");
  expect(chat.state.completion.items).toHaveLength(100);
});

test("a file with CRLF line ends gives the same matches as one with LF", async () => {
  const box = await sandbox({ files: { lf: "a\n\nb \nc\n", crlf: "a\r\n\r\nb \r\nc\r\n" } });
  expect(await search(box, { pattern: "^$" })).toBe("crlf:2:\nlf:2:\n");
  expect(await search(box, { pattern: "b \\nc" })).toBe("crlf:3:b\nlf:3:b\n");
});

test("a search in a misspelt folder names the one that was meant", async () => {
  const box = await sandbox({ files: empty("source/a") });
  expect(await search(box, { path: "sources" })).toContain('Near names in that folder: "source"');
});
