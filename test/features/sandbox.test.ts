import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { hasBubblewrap } from "../support/bubblewrap.js";
import { call } from "../support/fake-server.js";
import { until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const sh = (command, more = {}) => call("shell", { command, ...more });
const git = (box, ...args) =>
  execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.test", ...args], {
    cwd: box.work,
    env: box.env,
  });
const auto = (script, { config, ...settings } = {}) =>
  sandbox({ script, config: { mode: "auto", ...config }, ...settings });
const commitAll = (box) => {
  for (const line of ["init -q", "add -A", "commit -qm all"]) git(box, ...line.split(" "));
};
async function resultsOf(box, options) {
  const { code, stderr } = await box.run(["ask", "go"], options);
  expect(code, stderr).toBe(0);
  return box.requests.at(-1).results;
}

describe.skipIf(!hasBubblewrap)("with bubblewrap", () => {
  test("the question for a command that leaves the sandbox says so first", async () => {
    const box = await auto([sh("touch a", { unsandboxed: true }), sh("cat .env", { unsandboxed: true })], {
      files: { ".env": "A=1" },
    });
    for (const reason of [/^It would run outside the sandbox\.$/, /^It would run outside the sandbox\. .*secrets/]) {
      await box.ask("go");
      expect((await box.json("pending"))[0].calls[0].reason).toMatch(reason);
    }
  });

  test("the chat tells the person that their browser cannot reach a server in the sandbox", async () => {
    const box = await auto([sh("sleep 30", { background: true }), "Started."]);
    const chat = openTerminal(box, ["chat", "go"]);
    await chat.sees("Started.");
    expect(chat.text()).toContain("your browser cannot reach a server there.");
  });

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

  test("tracked files that are hidden count as unchanged, and other repositories keep their own index", async () => {
    const other = "cd $TMPDIR; git init -q o; touch o/f; git -C o add f; git -C o status -s";
    const box = await auto([sh("echo two > a; git status -s"), sh("git --no-pager diff"), sh(other)], {
      files: { a: "one\n", ".env": "hidden", ".aws/credentials": "hidden", "my keys/[a].pem": "hidden" },
    });
    commitAll(box);
    box.write(".env", "hidden too");
    const [status, diff, elsewhere] = await resultsOf(box);
    expect(status).toBe(" M a\n");
    expect(diff).toMatch(/^diff --git a\/a .*\+two\n$/s);
    expect(elsewhere).toBe("A  f\n");
    expect(String(git(box, "status", "-s"))).toBe(" M .env\n M a\n");
  });

  test("below the project's root, git reports only what changed in the working folder", async () => {
    const box = await auto([sh("rm gone; echo two > a; git status -s")], {
      files: { "apps/web/a": "one", "apps/web/gone": "", "apps/api/b": "", top: "" },
    });
    commitAll(box);
    expect(await resultsOf(box, { cwd: box.path("apps/web") })).toEqual([" M a\n D gone\n"]);
  });

  test("a rule on .git keeps what was committed from being read", async () => {
    const box = await auto([sh("git show HEAD:.env")], {
      config: { permissions: { deny: ["read(.git/**)"] } },
      files: { ".env": "hidden" },
    });
    commitAll(box);
    expect((await resultsOf(box))[0]).toContain("not a git repository");
  });

  test("outside a project, a sub-agent's command is confined and is undone with the turn", async () => {
    const script = ({ system, last }) => {
      if (last.role === "tool") return "done";
      if (!system.includes("sub-agent ann.")) return call("send_agent_message", { id: "ann", text: "work" });
      return sh("rm a; cat ../home/notes > b; touch ../outside");
    };
    const agents = { auto_spawn: [{ name: "ann", system_prompt: "Work.", tools: ["shell"] }] };
    const box = await auto(script, { config: { agents }, files: { a: "one", "../home/notes": "hidden" } });
    await resultsOf(box);
    expect(readdirSync(box.work)).toEqual(["b"]);
    expect(box.read("b")).toBe("");
    expect(box.exists("../outside")).toBe(false);
    await box.run(["undo"]);
    expect(readdirSync(box.work)).toEqual(["a"]);
  });

  test("in a new project's chat, a whole task needs one approval, and /undo names and restores its files", async () => {
    const write = (path, content) => call("write_file", { path, content });
    const script = [
      write("answer.js", "module.exports = 42;"),
      write("answer.test.js", 'require("assert").equal(require("./answer"), 42);'),
      sh("node --test"),
      write("server.js", 'require("http").createServer((_, r) => r.end("got " + require("./answer"))).listen(8123);'),
      sh("node --test"),
      sh("node server.js", { background: true }),
      sh("curl -s --retry 5 --retry-connrefused http://127.0.0.1:8123 | tee reply"),
      "All done",
    ];
    const box = await sandbox({ script });
    git(box, "init", "-q");
    const chat = openTerminal(box, []);
    await chat.sees("ask mode");
    await chat.type("go", "\r");
    const offer = /(\d)\. Yes, and auto mode/;
    await chat.sees(offer);
    await sleep(600);
    await chat.type(offer.exec(chat.text())[1], "\r");
    await chat.sees("All done");
    expect(box.requests.at(-1).results.join()).not.toContain("Exit code");
    expect(box.read("reply")).toBe("got 42");
    await chat.type("/undo", "\r");
    await chat.sees(/Undid.*answer\.js.*reply/s);
    expect(readdirSync(box.work)).toEqual([".git"]);
  });

  test("a repository's config is shown without its credentials, so git still works", async () => {
    const addLogin = () => {
      git(box, "remote", "add", "b", "https://a:hidden@example.test/b");
      git(box, "config", "http.extraHeader", "Authorization: hidden");
      return sh("grep -rs hidden .; git remote; git status -s");
    };
    const box = await auto([sh("git remote"), addLogin]);
    for (const line of ["init -q", "remote add a ssh://git@example.test/a"]) git(box, ...line.split(" "));
    const [plain, withLogin] = await resultsOf(box);
    expect(plain).toBe("a\n");
    expect(withLogin).toMatch(/^a\n(b\n)?$/);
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

  test("a folder that was set aside is reported if a background command gives it its name back", async () => {
    const release = async () => {
      box.write("go", "");
      await until(() => box.exists(".agents"));
      return "Done.";
    };
    const restore = sh("until [ -e go ]; do sleep 0.05; done; mv .agents-* .agents", { background: true });
    const box = await auto([restore, sh("mkdir .agents"), release]);
    expect((await box.ask("go")).stderr).toMatch(/It is now.*\.agents is new/s);
  });

  test("secrets are hidden in a working folder that lies inside node_modules", async () => {
    const box = await auto([sh("grep -rs hidden .; echo done")], {
      config: { permissions: { deny: ["read(*.csv)"] } },
      files: { "node_modules/a/.env": "hidden" },
    });
    expect(await resultsOf(box, { cwd: box.path("node_modules/a") })).toEqual(["done\n"]);
  });

  test("the model is told of the sandbox also where bubblewrap's folder is not on PATH", async () => {
    const box = await auto([]);
    await resultsOf(box, { env: { PATH: box.path("nothing") } });
    expect(JSON.stringify(box.requests[0].body.tools)).toContain("unsandboxed");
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
  ["a rule forbids all changes", { permissions: { deny: ["write"] } }, ".", /cannot enforce the rule/],
  ["a file tool always asks", { permissions: { ask: ["write_file"] } }, ".", /cannot enforce the rule/],
  ["all reading asks", { permissions: { ask: ["read"] } }, ".", /cannot enforce the rule/],
  ["the working folder is the home folder", {}, "../home", /too wide/],
])("commands ask where %s, and doctor gives the remedy", async ([, config, folder, reason]) => {
  const box = await auto([sh("touch made")], { config });
  const cwd = box.path(folder);
  expect((await box.run(["ask", "go"], { cwd })).stderr).toMatch(reason);
  expect(box.exists(`${folder}/made`)).toBe(false);
  const { stdout } = await box.run(["doctor"], { cwd });
  expect(stdout).toMatch(/FAULT sandbox: .*(Let the rule|Work in a project)/);
});

test("in ask mode, doctor warns of a missing sandbox and still passes", async () => {
  const box = await sandbox({ config: { permissions: { deny: ["write(*.lock)"] } } });
  const { stdout } = await box.run(["doctor"]);
  expect(stdout).toContain("warn  sandbox: there is none");
  expect((await box.json("doctor")).find(({ check }) => check === "sandbox")).toMatchObject({
    ok: true,
    isWarning: true,
  });
});
