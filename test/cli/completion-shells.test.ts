// Real Tab presses in real shells. TEST_BASH names another bash to try, such as the 3.2 of macOS.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellQuoted } from "../../src/core/text.ts";
import { BIN, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const ODD = `odd $(touch ran) \`touch ran\` it's "x" a\\b *;!y`;
const PROMPT = "ready>";

const installed = (name) =>
  process.env.PATH.split(":")
    .map((folder) => join(folder, name))
    .find(existsSync);

const SHELLS = {
  bash: {
    path: process.env.TEST_BASH ?? installed("bash"),
    startFile: ".bashrc",
    start: `PS1='${PROMPT} '`,
    // Bash 3.2 cannot source a pipe.
    load: 'if ((BASH_VERSINFO > 3)); then source <(agent completion bash); else eval "$(agent completion bash)"; fi',
    file: ".local/share/bash-completion/completions/agent",
    // The bash-completion package sources the file in the same way.
    loadFile: "source ~/.local/share/bash-completion/completions/agent",
  },
  zsh: {
    path: installed("zsh"),
    startFile: ".zshrc",
    // By default, zsh's Tab first expands the word under the cursor, for any command and before any script is asked.
    start: `PS1='${PROMPT} '; bindkey -e; bindkey '^I' complete-word`,
    load: "source <(agent completion zsh)",
    file: ".zfunc/_agent",
    loadFile: "fpath=(~/.zfunc $fpath); autoload -Uz compinit; compinit -i",
  },
  fish: {
    path: installed("fish"),
    startFile: ".config/fish/config.fish",
    start: `function fish_prompt; echo '${PROMPT} '; end; set fish_autosuggestion_enabled 0`,
    load: "agent completion fish | source",
    file: ".config/fish/completions/agent.fish",
    loadFile: "",
  },
};

/** A shell in which `agent` completes as it should, but only writes down its arguments when it is run. */
async function openShell(name, { fromFolder, config } = {}) {
  const { path, startFile, start, load, file, loadFile } = SHELLS[name];
  const box = await sandbox({
    config: config ?? { agents: { templates: { [ODD]: "x", "ends'": "x", 'shuts"': "x" } } },
    env: { AGENT_MODEL: "ollama/library/llama3:8b" },
    files: {
      "my notes.txt": "",
      "folder/inner.yaml": "",
      "../agent/sessions/work/history.jsonl": "",
      "../agent/sessions/über@home/history.jsonl": "",
      // Without this folder, fish starts to read every manual page in the background.
      "../home/.local/share/fish/generated_completions/none": "",
      "../home/.zshenv": "unsetopt global_rcs",
      [`../home/${startFile}`]: `${start}\n${fromFolder ? loadFile : load}\n`,
      "../bin/agent": `#!/bin/sh
case $1 in __complete | completion) exec ${shellQuoted(process.execPath)} ${shellQuoted(BIN)} "$@" ;; esac
printf '%s\\n' "$@" >>~/arguments; echo >>~/arguments`,
      "../home/arguments": "",
    },
  });
  chmodSync(box.path("../bin/agent"), 0o755);
  if (fromFolder) box.write(`../home/${file}`, (await box.run(["completion", name])).stdout);
  const env = { PATH: `${box.path("../bin")}:${box.env.PATH}`, LANG: "C.UTF-8" };
  const terminal = openTerminal(box, ["-i"], { command: [path], env, columns: 160, rows: 50 });
  await terminal.sees(PROMPT);
  const runs = () => box.read("../home/arguments").split("\n\n").slice(0, -1);

  /** Types the keys and Enter, and gives the arguments that the command got. */
  async function enter(keys) {
    const { length } = runs();
    await terminal.type(`${keys}\r`);
    const run = await until(() => runs()[length], terminal.text);
    await terminal.sees(new RegExp(`${PROMPT}$`));
    return run.split("\n");
  }
  return { box, terminal, enter };
}

for (const [name, { path }] of Object.entries(SHELLS)) {
  describe.skipIf(!path && process.env.CI !== "true")(name, () => {
    test("Tab completes commands, options and their values", async () => {
      const { enter } = await openShell(name);
      expect(await enter("agent sess\trem\tw\t")).toEqual(["sessions", "remove", "work"]);
      expect(await enter("agent ask --thi\txh\t--session=w\t")).toEqual([
        "ask",
        "--thinking",
        "xhigh",
        "--session=work",
      ]);
      expect(await enter("true | agent -s über@h\t")).toEqual(["-s", "über@home"]);
      expect(await enter(`agent ask -s w --json${"\x02".repeat(7)}\t`)).toEqual(["ask", "-s", "work", "--json"]);
    });

    test("Tab completes a model's name across slashes and colons", async () => {
      const { enter } = await openShell(name);
      for (const typed of ["oll", "ollama/library/l", "ollama/library/llama3:", "'ollama/library/llama3:8"])
        expect(await enter(`agent -m ${typed}\t`), typed).toEqual(["-m", "ollama/library/llama3:8b"]);
      expect(await enter("agent --model=ollama/library/llama3:8\t")).toEqual(["--model=ollama/library/llama3:8b"]);
    });

    test("Tab completes files and folders", async () => {
      const { box, enter } = await openShell(name);
      expect(await enter("agent as\t-f my\t")).toEqual(["ask", "-f", "my notes.txt"]);
      expect(await enter("agent ask --config=fol\ti\t")).toEqual(["ask", "--config=folder/inner.yaml"]);
      expect(await enter("agent agents spawn ~/argu\t")).toEqual(["agents", "spawn", box.path("../home/arguments")]);
      expect(await enter("agent ask < my\t")).toEqual(["ask"]);
    });

    test("a name or a line with shell syntax stays text", async () => {
      const { box, terminal, enter } = await openShell(name);
      const template = async (typed) => (await enter(`agent agents spawn --template ${typed}\t`)).slice(3);
      for (const typed of ["od", "odd\\ ", "'odd ", '"odd ']) expect(await template(typed), typed).toEqual([ODD]);
      expect(await template("'en")).toEqual(["ends'"]);
      expect(await template('"shu')).toEqual(['shuts"']);
      await terminal.type('agent ask "$(touch ran)" -s w\t');
      await terminal.sees("-s work");
      await terminal.type('-f "$(touch ran)"\t', "\x15");
      await enter("agent done");
      expect(box.exists("ran")).toBe(false);
    });

    test("the script also works from the shell's folder of completions, from the first Tab on", async () => {
      const { enter } = await openShell(name, { fromFolder: true });
      expect(await enter("agent sess\t-s w\t")).toEqual(["sessions", "-s", "work"]);
    });

    test("a broken config puts nothing on the screen", async () => {
      const { terminal, enter } = await openShell(name, { config: "model: [" });
      expect(await enter("agent -m dem\t")).toEqual(["-m", "demo"]);
      expect(terminal.text()).toMatch(/ready> agent -m demo *\nready>$/);
    });

    test.skipIf(name === "bash")("the list of offers has descriptions", async () => {
      const { terminal } = await openShell(name);
      await terminal.type("agent jobs \t");
      await terminal.sees(/cancel +(-- |\()cancel a job/);
    });
  });
}

test.skipIf(!SHELLS.fish.path && process.env.CI !== "true")("fish offers no files where none belongs", async () => {
  const { box } = await openShell("fish", { fromFolder: true });
  const env = { PATH: `${box.path("../bin")}:${box.env.PATH}`, LANG: "C.UTF-8" };
  const offered = async (line) =>
    (await box.run(["-c", "complete -C $argv[1]", line], { command: [SHELLS.fish.path], env })).stdout;
  expect(await offered("agent ask --session=")).toBe("--session=work\n--session=über@home\n");
  expect(await offered("agent ask ")).toBe("");
});
