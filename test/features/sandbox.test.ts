import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const hasBubblewrap = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]).status === 0;
const sh = (command, more = {}) => call("shell", { command, ...more });
const git = (box, ...args) =>
  execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.test", ...args], {
    cwd: box.work,
    env: box.env,
  });
const auto = (script, { config, ...settings } = {}) =>
  sandbox({ script, config: { mode: "auto", ...config }, ...settings });
async function resultsOf(box, options) {
  const { code, stderr } = await box.run(["ask", "go"], options);
  expect(code, stderr).toBe(0);
  return box.requests.at(-1).results;
}

describe.skipIf(!hasBubblewrap)("with bubblewrap", () => {
  test("a command runs unasked, and sees neither secrets nor the rest of the home folder", async () => {
    const box = await auto(
      [
        sh("echo made > out; grep -rs hidden . ~ ../agent ../other; env | grep hidden; echo $KEPT_TOKEN"),
        () => {
          box.write("deep/later/id_rsa", "hidden");
          return sh("grep -rs hidden .; cat node_modules/a/ca.pem");
        },
      ],
      {
        config: { system_prompt: "hidden", sandbox: { env: ["KEPT_TOKEN"] }, permissions: { deny: ["read(*.csv)"] } },
        env: { MY_TOKEN: "hidden", DATABASE: "db://a:hidden@localhost/b", KEPT_TOKEN: "kept" },
        files: {
          ...Object.fromEntries([".env", "a/b.csv", "../home/notes", "../other/code"].map((name) => [name, "hidden"])),
          "node_modules/a/ca.pem": "public",
        },
      },
    );
    expect(await resultsOf(box)).toEqual(["kept\n", "public"]);
    expect(box.read("out")).toBe("made\n");
  });

  test("a toolchain on PATH runs, without its credentials or the projects beside it", async () => {
    const box = await auto([sh("tool; grep -rs hidden ~; true")], {
      files: {
        "../home/.cargo/bin/tool": "#!/bin/sh\necho ran",
        "../home/.cargo/credentials.toml": "hidden",
        "../home/code/shop/.git/HEAD": "",
        "../home/code/shop/bin/run": "hidden",
      },
    });
    chmodSync(box.path("../home/.cargo/bin/tool"), 0o755);
    const entries = ["", "/.cargo/bin", "/code", "/code/shop/bin"].map((name) => box.env.HOME + name);
    expect(await resultsOf(box, { env: { PATH: [...entries, box.env.PATH].join(":") } })).toEqual(["ran\n"]);
  });

  test("git works in a worktree, with the person's name and no credentials, and cannot be changed", async () => {
    const box = await auto([sh("echo two > a; git diff; git config --global -l"), sh("git add a")], {
      files: { a: "one\n", "../home/.gitconfig": "[user]\nname = Ada\n[http]\nextraHeader = hidden\n" },
    });
    for (const line of ["init -q", "add a", "commit -qm a", "worktree add -q ../tree"]) git(box, ...line.split(" "));
    const [diff, add] = await resultsOf(box, { cwd: box.path("../tree") });
    expect(diff).toMatch(/\+two\nuser.name=Ada\n$/);
    expect(add).toMatch(/Read-only file system.*unsandboxed: true/s);
    expect(readdirSync(box.path("../tree")).sort()).toEqual([".git", "a"]);
  });

  test("a repository's config is hidden only if it holds credentials", async () => {
    const addLogin = () => {
      git(box, "remote", "add", "b", "https://a:hidden@example.test/b");
      return sh("grep -rs hidden .; true");
    };
    const box = await auto([sh("git remote"), addLogin]);
    for (const line of ["init -q", "remote add a ssh://git@example.test/a"]) git(box, ...line.split(" "));
    const [plain, withLogin] = await resultsOf(box);
    expect(plain).toBe("a\n");
    expect(withLogin).not.toContain("hidden");
  });

  test("protected folders stay as they are, and new ones are set aside", async () => {
    const box = await auto([sh("touch lib/.git/hook; mkdir -p .agents/skills; git init -q new")], {
      files: { "lib/.git/HEAD": "" },
    });
    expect((await box.ask("go")).stderr).toMatch(/made \S+\/\.agents\. It is now/);
    for (const name of ["lib/.git/hook", ".agents", "new/.git"]) expect(box.exists(name), name).toBe(false);
    expect(box.requests.at(-1).last.text).toContain("was renamed");
  });

  test("a protected folder that a background command makes later is reported", async () => {
    const release = async () => {
      box.write("go", "");
      await until(() => box.exists(".agents"));
      return "Done.";
    };
    const box = await auto([sh("until [ -e go ]; do sleep 0.05; done; mkdir .agents", { background: true }), release]);
    expect((await box.ask("go")).stderr).toMatch(/\.agents is new/);
  });

  test("a write rule holds for a folder that exists, which cannot be moved away", async () => {
    const box = await auto([sh("for f in db/*/1; do echo new | tee $f; done; mv d? moved; true")], {
      config: { permissions: { deny: ["write(db/old/**)"] } },
      files: { "db/old/1": "old" },
    });
    await resultsOf(box);
    expect(box.read("db/old/1")).toBe("old");
  });

  test("the temporary folder is free to read, and is removed at the end", async () => {
    const read = ({ last }) => call("read_file", { path: last.text.trim() });
    const box = await auto([sh('f=$(mktemp); echo scratch | tee "$f" >/dev/null; echo $f'), read]);
    const [path, text] = await resultsOf(box);
    expect(text).toContain("scratch");
    expect(existsSync(path.trim())).toBe(false);
  });

  test("a later command reaches a server, and the model is told who cannot", async () => {
    const serve = `node -e 'http.createServer((_, r) => r.end("up")).listen(8123, "127.0.0.1")'`;
    const get = `until node -e 'fetch("http://127.0.0.1:8123").then(r => r.text()).then(console.log)' 2>/dev/null; do :; done`;
    const [started, got] = await resultsOf(await auto([sh(serve, { background: true }), sh(get)]));
    expect(started).toContain("browser cannot");
    expect(got).toBe("up\n");
  });

  test("in read mode, commands run but change nothing", async () => {
    const box = await sandbox({ script: [sh("cat a; touch b")], files: { a: "text\n" } });
    await box.ask("--read-only", "go");
    expect(box.requests.at(-1).last.text).toMatch(/^text\n.*This turn is read-only/s);
    expect(box.exists("b")).toBe(false);
  });

  test("unsandboxed asks, and then runs outside", async () => {
    const box = await auto(Array(2).fill(sh("touch ../outside", { unsandboxed: true })));
    await box.ask("go");
    expect(box.exists("../outside")).toBe(false);
    await box.ask("-y", "go");
    expect(box.exists("../outside")).toBe(true);
  });
});

test.for([
  ["a rule cannot be enforced", { permissions: { deny: ["write(*.lock)"] } }, ".", /cannot enforce the rule/],
  ["the working folder is the home folder", {}, "../home", /too wide/],
])("commands ask where %s, and doctor gives the remedy", async ([, config, folder, reason]) => {
  const box = await auto([sh("touch made")], { config });
  const cwd = box.path(folder);
  expect((await box.run(["ask", "go"], { cwd })).stderr).toMatch(reason);
  expect(box.exists(`${folder}/made`)).toBe(false);
  const { stdout } = await box.run(["doctor"], { cwd });
  expect(stdout).toMatch(/FAULT sandbox: .*(Let the rule|Work in a project)/);
});
