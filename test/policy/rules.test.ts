import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRule } from "../../src/core/rule.ts";
import { judge } from "../../src/policy/judge.ts";
import { editFile, writeFile } from "../../src/tools/change-file.ts";
import { readFile } from "../../src/tools/read-file.ts";
import { searchFiles } from "../../src/tools/search-files.ts";
import { shellTool } from "../../src/tools/shell.ts";
import { fuzz } from "../support/fuzz.js";
import { sandbox } from "../support/test-sandbox.js";

const shell = shellTool();
function verdict(box, { allow = [], ask = [], deny = [] }, tool, args) {
  const places = {
    folder: box.work,
    home: box.env.HOME,
    open: [],
    own: [box.home],
    extensions: [box.path("extension.mjs")],
  };
  return judge(tool, args, {
    places,
    grants: [],
    rules: { allow: allow.map(parseRule), ask: ask.map(parseRule), deny: deny.map(parseRule) },
  });
}

const SHELL_RULES = {
  allow: ["shell(echo *)", "shell(ls*)", "shell(git *)"],
  ask: ["shell(git commit*)"],
  deny: ["shell(rm *)", "shell(git push*)"],
};
test.each(
  Object.entries({
    allow: [
      "echo",
      "echo a | ls -l && git status; ls &",
      "echo $(ls) $HOME '$(rm x)'",
      "ls 2>/dev/null 2>&1",
      'echo "${HOME:-x}" ${f%.txt}',
      "for f in a b; do echo $f; done",
    ],
    ask: [
      "echo a; touch b",
      "echo a > b",
      "echo a | sh",
      "echo `touch b`",
      "ls <(touch b)",
      "echo 'open",
      "PATH=. ls",
      "PATH=.; ls",
      "ls/../evil",
      "git commit -m x",
      "git $X",
      "echo $((x))",
      "echo < /etc/passwd",
      "echo <<E\n$(touch b)\nE",
      "",
    ],
    deny: [
      "rm",
      "echo a\nrm b",
      "echo $(rm b)",
      "/bin/rm b",
      "X=1 r\\m b",
      "sudo -u x rm b",
      "bash -c 'ls; rm b'",
      "git  'push'",
      "bash -euo pipefail -c 'rm b'",
      "[[ -f $(rm b) ]]",
      "echo $((1 + $(rm b)))",
      "find . -exec rm {} +",
    ],
  }).flatMap(([decision, lines]) => lines.map((line) => [line, decision])),
)("%j: %s", async (command, decision) => {
  expect((await verdict(await sandbox(), SHELL_RULES, shell, { command })).decision).toBe(decision);
});

test("no line that the rules allow makes a real shell run another command or write a file", async () => {
  const box = await sandbox({ files: { "bin/good": "#!/bin/sh\n", "bin/evil": '#!/bin/sh\n: > "$MARK"\n' } });
  for (const name of ["good", "evil"]) chmodSync(box.path(`bin/${name}`), 0o755);
  mkdirSync(box.path("empty"));
  const pieces = [
    "good ",
    "good ",
    " ",
    "evil",
    "x",
    ";",
    "&",
    "|",
    "&&",
    "\n",
    "'",
    '"',
    "\\",
    "`",
    "$(",
    ")",
    "(",
    "{ ",
    "}",
    "${",
    "$",
    "#",
    ">",
    "<",
    "<<",
    "<(",
    "2>&1",
    ">&",
    "=",
    "$'",
    "!",
    "*",
    "\\\n",
    "[",
    "]",
    ",",
    "$(evil)",
    "`evil`",
    ";evil",
  ];
  const lines = fc.sample(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 7 }), fuzz(6000));
  const allowed = [];
  for (const command of new Set(lines.map((line) => `good ${line.join("")}`))) {
    if (
      (await verdict(box, { allow: ["shell(good *)"] }, shell, { command })).decision !== "allow" ||
      !/evil|>/.test(command)
    )
      continue;
    allowed.push(command);
    spawnSync("/bin/bash", ["--norc", "-c", command], {
      cwd: box.path("empty"),
      env: { PATH: box.path("bin"), MARK: box.path("empty/ran") },
      input: "",
    });
    expect(readdirSync(box.path("empty")), command).toEqual([]);
  }
  expect(allowed.length).toBeGreaterThan(100);
});

test.each([
  [{ allow: ["write"] }, "a/b.txt", "allow"],
  [{ allow: ["write_file"] }, "../outside", "ask"],
  [{ allow: ["write_file"] }, "link/x", "ask"],
  [{ allow: ["write_file(link/**)"] }, "link/x", "ask"],
  [{ allow: ["write_file(src/*.ts)"] }, "src/a.ts", "allow"],
  [{ allow: ["write_file(src/*.ts)"] }, "src/../a.ts", "ask"],
  [{ allow: ["write_file(~/notes)"] }, "../home/notes/a", "allow"],
  [{ allow: ["*", "write_file(/**)"] }, ".git/hooks/x", "ask"],
  [{ allow: ["*", "write_file(/**)"] }, "../agent/config.yaml", "ask"],
  [{ allow: ["*", "write_file(/**)"] }, "extension.mjs", "ask"],
  [{ allow: ["write"], ask: ["*_file(*.lock)"] }, "deep/a.lock", "ask"],
  [{ allow: ["write"], ask: ["write"], deny: ["Write_File(vault/**)"] }, "alias/KEY", "deny"],
  [{ deny: ["write_file"] }, "../outside", "deny"],
])("%j on %s: %s", async (rules, path, decision) => {
  const box = await sandbox({ files: { "vault/a": "" } });
  symlinkSync("../home", box.path("link"));
  symlinkSync("vault", box.path("alias"));
  expect((await verdict(box, rules, writeFile, { path })).decision).toBe(decision);
});

test("only a rule that names a secret opens it", async () => {
  const box = await sandbox();
  const decide = async (rule) => (await verdict(box, { allow: [rule] }, readFile, { path: ".env" })).decision;
  expect(await decide("read")).toBe("ask");
  expect(await decide("read_file(**)")).toBe("ask");
  expect(await decide("read_file(.env)")).toBe("allow");
});

test("the rule that a question offers allows that call and no wider one, and an ask rule offers none", async () => {
  const box = await sandbox();
  const command = "ls *.ts | grep 'a b' > \"out [1].txt\"";
  const { rules: allow } = await verdict(box, {}, shell, { command });
  expect((await verdict(box, { allow }, shell, { command })).decision).toBe("allow");
  expect((await verdict(box, { allow }, shell, { command: "ls /etc/x.ts" })).decision).toBe("ask");
  expect((await verdict(box, { ask: ["shell(grep *)"] }, shell, { command })).rules).toBeUndefined();
});

test("under --yes a deny rule holds, also against a line that hides its command, and in searches", async () => {
  const calls = [{ command: "rm a" }, { command: "x=rm; $x a" }].map((args) => ({ name: "shell", args }));
  const config = { permissions: { deny: ["shell(rm *)", "read_file(private/**)"] } };
  const box = await sandbox({
    config,
    files: { a: "needle", "private/b": "needle" },
    script: [{ calls: [...calls, { name: "search_files", args: { pattern: "needle" } }] }],
  });
  await box.ask("-y", "go");
  expect(box.requests[1].results).toEqual([
    expect.stringContaining('"shell(rm *)" forbids'),
    expect.stringContaining("Denied"),
    "a:1:needle\n",
  ]);
});

test("a misspelt rule is an error, not a rule that does nothing", async () => {
  const box = await sandbox({ config: { permissions: { deny: ["shel(rm *)"] } } });
  expect(await box.ask("hi")).toMatchObject({ code: 2, stderr: expect.stringMatching(/config\.yaml:4: .*"shell"/) });
  expect((await box.run(["doctor"])).code).toBe(1);
});

test.each([
  "[[ -f v ]] && echo $((1 + 2))",
  'for file_name in *; do echo "${file_name%.*}"; done',
  'find "$PWD" -name a',
  'timeout 5 ls "$HOME"',
  "bash --version",
  'bash run.sh "$1"',
])("a deny rule does not stop --yes from running %s", async (command) => {
  const { decision, needsPerson } = await verdict(await sandbox(), { deny: ["shell(rm *)"] }, shell, { command });
  expect(decision).toBe("ask");
  expect(needsPerson).toBeFalsy();
});

test.each([
  ["shell(rm)", "rm -r a", "deny"],
  ["shell(rm:*)", "rm -r a", "deny"],
  ["write(.env)", "cd sub && echo A > .env", "deny"],
  ["write(secret/*)", "cd secret && echo A > a", "deny"],
  ["write(secret/*)", "mkdir sub && cd sub && echo A > a", "allow"],
  ["write(secret/*)", 'cd "$X" && echo A > a', "ask"],
  ["write(a/a/*)", "for x in 1 2; do cd a; done; echo A > b", "ask"],
  ["write(secret/*)", "cd .git && echo A > config", "ask"],
  ["write(./a.lock)", "cp ../a.lock .", "deny"],
  ["write(./a.lock)", "mv -t . ../a.lock", "deny"],
  ["write(a.lock)", "cp a.lock copy", "allow"],
  ["write(a.lock)", "perl -pi -e s/a/b/ a.lock", "deny"],
  ["write(a.lock)", "git rm a.lock", "deny"],
  ["write(work)", "echo A > a", "allow"],
  ["edit_file(a.lock)", 'echo A > "$file"', "ask"],
])("with the shell allowed, deny %s on %j: %s", async (rule, command, decision) => {
  expect((await verdict(await sandbox(), { allow: ["shell"], deny: [rule] }, shell, { command })).decision).toBe(
    decision,
  );
});

test.each([
  ["node - <<'E'\ncode\nE", "ask"],
  ["node - <<< code", "ask"],
  ["echo code | node -", "ask"],
  ["echo code | (echo; node -)", "ask"],
  ["{ node -; } <<E\ncode\nE", "ask"],
  ["node - < a.js", "ask"],
  ["node - < /dev/null | head -5", "allow"],
  ["echo data | node a.js", "allow"],
])("exact rules on %j: %s, and no rule is offered", async (command, decision) => {
  const allow = ["shell(node -)", "shell(node a.js)", "shell(head -5)", "shell(echo *)"];
  const answer = await verdict(await sandbox(), { allow }, shell, { command });
  expect(answer.decision).toBe(decision);
  expect(answer.rules).toBeUndefined();
});

test.each([
  ["git push", "git push origin main", "deny"],
  ["git push*", "git -C . -c a=b push", "deny"],
  ["git push --force", "git push origin --force", "deny"],
  ["git push.*", "git push origin", "deny"],
  ["rm -rf *", "rm -f -r a", "deny"],
  ["rm -rf *", "rm -Rf a", "deny"],
  ["rm -rf *", "rm --recursive --force a", "deny"],
  ["git push --force*", "git push -f", "deny"],
  ["git push -f", "git push --force", "deny"],
  ["curl | sh", "curl -s x | sh", "deny"],
  ["curl | sh", "curl -s x; sh a.sh", "allow"],
  ["rm *", "find . -name rm -o -name sh", "allow"],
  ["/bin/rm", "rm a", "deny"],
  ["curl * | sh", "curl x|sh", "deny"],
  ["rm *", "bash -s x <<E\nrm a\nE", "ask"],
  ["git push", "git -C . commit -m push", "allow"],
  ["git push --force", "git push origin", "allow"],
  ["rm -rf /", "rm -rf /tmp/a", "allow"],
  ["./scripts/*", "ls", "allow"],
])("deny shell(%s) on %j: %s", async (pattern, command, decision) => {
  const rules = { allow: ["shell"], deny: [`shell(${pattern})`] };
  expect((await verdict(await sandbox(), rules, shell, { command })).decision).toBe(decision);
});

test.each([
  ["read_file(private/**)", searchFiles, { path: "private/pay" }],
  ["read_file(private/**)", searchFiles, { path: "private" }],
  ["read_file(private/**)", editFile, { path: "private/pay" }],
  ["read(/private/**)", readFile, { path: "private/pay" }],
  ["read(Tax (1)/**)", readFile, { path: "Tax (1)/a" }],
  ["write_file(private/**)", editFile, { path: "private/pay" }],
  ["edit_file(private/**)", writeFile, { path: "private/pay" }],
  ["edit_file(private/**)", shell, { command: "echo > private/pay" }],
  ["write(private/**)", shell, { command: "echo | tee private/new" }],
  ...[
    "cat private/pay",
    "cat pri*/p?y",
    "ln -s private/pay a; cat a",
    "cd private; cat pay",
    "cat <> private/pay",
    "sh -c 'cat private/pay'",
  ].map((command) => ["read_file(private/**)", shell, { command }]),
])("deny %s holds for every way to the file (%#)", async (rule, tool, args) => {
  const box = await sandbox({ files: { "private/pay": "" } });
  expect((await verdict(box, { allow: ["*"], deny: [rule] }, tool, args)).decision).toBe("deny");
});

test.each([
  ["cat .env", "ask"],
  ["cat .e*", "ask"],
  ["cat {a,.env}", "ask"],
  ["cat a *", "allow"],
  ["echo .env", "allow"],
  ["head .env", "allow"],
  ["echo | tee ../agent/config.yaml", "ask"],
])("a wildcard does not stand for a secret: %j is %s", async (command, decision) => {
  const allow = ["shell(cat *)", "shell(echo *)", "shell(tee *)", "shell(head .env)"];
  const box = await sandbox({ files: { ".env": "", a: "" } });
  expect((await verdict(box, { allow }, shell, { command })).decision).toBe(decision);
});

test.each(
  Object.entries({
    ask: [
      ".env-prod",
      ".env~",
      "#.env#",
      ".env_local",
      ".dev.vars",
      "terraform.tfvars",
      "a.tfstate.backup",
      "id_rsa_work",
    ],
    allow: [".env.example", ".env-sample", "terraform.tfvars.example", "src/env.ts", "a.env.ts", "id_rsa.pub"],
  }).flatMap(([decision, paths]) => paths.map((path) => [path, decision])),
)("reading %s: %s", async (path, decision) => {
  expect((await verdict(await sandbox(), {}, readFile, { path })).decision).toBe(decision);
});

test("through links and .., a real shell writes only inside the working folder when the rules allow it", async () => {
  const box = await sandbox({ files: { "in/deep/keep": "", "../out/sibling/keep": "" } });
  const links = { lib: "../out/sibling", near: "in/deep", loose: "lib/../made", ahead: "near/../made" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, box.path(name));
  const steps = fc.array(fc.constantFrom("lib", "near", "in", "..", ".", "missing"), { maxLength: 4 });
  const paths = fc.sample(fc.tuple(steps, fc.constantFrom("made", "loose", "ahead")), fuzz(400));
  const outside = () => [readdirSync(box.path("..")), readdirSync(box.path("../out"), { recursive: true })];
  const before = outside();
  let written = 0;
  for (const command of new Set(paths.map((parts) => `echo x >> ${parts.flat().join("/")}`))) {
    if ((await verdict(box, { allow: ["shell(echo *)", "write"] }, shell, { command })).decision !== "allow") continue;
    if (spawnSync("/bin/bash", ["--norc", "-c", command], { cwd: box.work, env: {} }).status === 0) written++;
    expect(outside(), command).toEqual(before);
  }
  expect(written).toBeGreaterThan(10);
});

test("no line that an exact rule allows feeds code to its program in a real shell", async () => {
  const runner = '#!/bin/sh\nread -r code && : > "$MARK"\n';
  const box = await sandbox({ files: { "bin/runner": runner, code: "code\n" } });
  chmodSync(box.path("bin/runner"), 0o755);
  const wraps = [
    ...["( @\n)", "{ @\n}", "echo $(@\n)", "if echo; then @\nfi", "echo; @", "@ | echo", "echo code | @"],
    ...["@ <<E\ncode\nE", "@ <<-'E'\ncode\nE", "@ <<< code", "@ < code", "< code @", "echo code > >(@\n)", "@ 2>&1"],
  ];
  const nestings = fc.sample(fc.array(fc.constantFrom(...wraps), { maxLength: 3 }), fuzz(500));
  let allowed = 0;
  for (const command of new Set(
    nestings.map((each) => each.reduce((line, wrap) => wrap.split("@").join(line), "runner")),
  )) {
    if ((await verdict(box, { allow: ["shell(echo *)", "shell(runner)"] }, shell, { command })).decision !== "allow")
      continue;
    allowed++;
    const env = { PATH: box.path("bin"), MARK: box.path("ran") };
    spawnSync("/bin/bash", ["--norc", "-c", command], { cwd: box.work, env, input: "" });
    expect(box.exists("ran"), command).toBe(false);
  }
  expect(allowed).toBeGreaterThan(10);
});

test.each([
  ["grep -n private a", "allow"],
  ["grep -r word . --exclude-dir=private", "allow"],
  ["find . -path ./private -prune -o -name a", "allow"],
  ["git commit -m private", "allow"],
  ["git check-ignore private", "allow"],
  ["grep -r word private", "deny"],
  ["grep -r -eword private", "deny"],
  ["grep -f private/pay a", "deny"],
  ["grep -A 3 private a", "allow"],
  ["grep -e private a", "allow"],
  ["grep -e -e private/pay", "deny"],
  ["sed --expression=p private/pay", "deny"],
  ["tail -n 3 private/pay", "deny"],
  ["find private -exec cat {} +", "deny"],
])("a word that only spells a forbidden path does not read it: %j is %s", async (command, decision) => {
  const box = await sandbox({ files: { "private/pay": "" } });
  const rules = { allow: ["shell"], deny: ["read(private/**)"] };
  expect((await verdict(box, rules, shell, { command })).decision).toBe(decision);
});

test.each([
  ["rm", "shell(rm)"],
  ["rm*", "shell(rm*)"],
  ["rm(-rf *)", "shell(rm -rf *)"],
  [".env", "read(.env)"],
  ["*.pem", "read(*.pem)"],
])("deny %s names no tool, and the error offers %s", async (rule, meant) => {
  const box = await sandbox({ config: { permissions: { deny: [rule] } } });
  expect(await box.ask("hi")).toMatchObject({ code: 2, stderr: expect.stringContaining(`Write "${meant}"`) });
});

test("a deny rule for a tool that is absent just now still loads", async () => {
  const box = await sandbox({ config: { permissions: { deny: ["mcp__docs__*", "mcp__*", "deploy_site", "spawn*"] } } });
  expect((await box.ask("hi")).code).toBe(0);
});

test.each([
  [{ ask: ["write(*.lock)"] }, 'cd "$X" && echo A > a.lock'],
  [{ ask: ["write(*.lock)"] }, 'echo A > "$file"'],
  [{}, 'cd "$X" && echo A > .git/config'],
])("with the shell allowed and %j, an unclear redirection still asks: %j", async (rules, command) => {
  expect((await verdict(await sandbox(), { allow: ["shell"], ...rules }, shell, { command })).decision).toBe("ask");
});

const GUARDED_FILES = { "data/private/pay.csv": "needle", "src/a.ts": "needle" };

test.each(
  Object.entries({
    ask: [
      "grep -r x .",
      "grep -rn x",
      "grep --recursive x data",
      "grep -r x d*",
      "rg x",
      "cd data && rg x",
      "rg -t js src",
      "rg x -g '!*.ts'",
      "rg x -g '!*.csv' -g 'pay*'",
      "rg x -g '!*.csv' --iglob 'PAY*'",
      "rg x -g '!*.csv' -ig 'pay*'",
      "rg x -g '!*.csv' $more",
      "rg -e -g '!*.csv' .",
      "rg x -- -g '!*.csv' .",
      "rg --glob '!*.ts' src",
      "sh -c 'grep -R x ..'",
      "grep -r x . --include=*.csv",
      "grep -r x . --exclude-dir=src",
      "grep -r x . --exclude-dir='{data,b}'",
      "grep -r x . --exclude=*.csv --include=pay*",
      "diff -r src data",
      "cp -a data copy",
      "mv data moved",
      "cat $f",
      'head -n 1 "$(ls)"',
      'for f in data/*/*; do cat "$f"; done',
      'cd "$X" && cat pay.csv',
      "find . -type f | xargs cat",
      "find . -exec grep x {} +",
    ],
    allow: [
      "grep -r x src",
      "cd src && grep -r x a.ts",
      "grep x *",
      "ls | rg x",
      "rg -n -C 2 x -g '!*.csv'",
      "rg --hidden --glob='!private' -t js x .",
      "grep -r x . --include=*.ts",
      "grep -r x . --exclude=*.csv",
      "grep -r x . --exclude-dir private",
      "grep -r x . --exclude-dir={data,b}",
      'grep "$word" src/a.ts',
      'sed -n "${n}p" src/a.ts',
      "awk '{ print $1 }' src/a.ts",
      "cat $PWD/src/a.ts",
      'cp -r src "$elsewhere"',
      "cp -r src .",
      "ls -R . $X",
      "git add .",
      'grep -A 3 -e "$word" src/a.ts | head -n "$count"',
      "diff <(echo $a) <(echo $b)",
      "rg --files",
      "find . -type f | xargs wc -l",
      'cd "$X" && npm test | tail -n 5',
    ],
  }).flatMap(([decision, lines]) => lines.map((line) => [line, decision])),
)("a command that may come upon a file that must not be read: %j is %s", async (command, decision) => {
  const box = await sandbox({ files: GUARDED_FILES });
  for (const rule of ["read(data/private/**)", "read_file(*.csv)"])
    expect((await verdict(box, { allow: ["shell"], deny: [rule] }, shell, { command })).decision, rule).toBe(decision);
  expect((await verdict(box, { allow: ["shell"] }, shell, { command })).decision).toBe("allow");
});

test.each([
  ["rm -rf data", "ask"],
  ["mv data moved", "ask"],
  ['rm "$f"', "ask"],
  ["ls | xargs sed -i s/a/b/", "ask"],
  ["rm -rf src", "allow"],
  ["cp -r src data", "allow"],
  ["grep -r x . $f", "allow"],
])("a command that may come upon a file that must not be changed: %j is %s", async (command, decision) => {
  const box = await sandbox({ files: GUARDED_FILES });
  const rules = { allow: ["shell"], deny: ["write(data/private/**)"] };
  expect((await verdict(box, rules, shell, { command })).decision).toBe(decision);
});

test("a search through a forbidden file pauses although it is allowed, and --yes refuses it", async () => {
  const search = { calls: [{ name: "shell", args: { command: "grep -r needle ." } }] };
  const config = { permissions: { allow: ["shell(grep *)"], deny: ["read(data/private/**)"] } };
  const box = await sandbox({ config, files: GUARDED_FILES, script: [search, search] });
  expect((await box.ask("go")).code).toBe(3);
  expect((await box.ask("-y", "go")).code).toBe(0);
  expect(box.requests.at(-1).last.text).toContain('may read a file that the rule "read(data/private/**)" covers');
  expect(box.requests.at(-1).last.text).toMatch(/narrower folder.*--exclude.*search_files/);
  expect(box.requests.at(-1).text).not.toContain("pay.csv");
});
