// The chat, on a pseudo-terminal.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../test/support/fake-server.js";
import { jsonLines, until } from "../test/support/sandbox.js";
import { openTerminal } from "../test/support/terminal.js";
import { nextOutput } from "./drivers.mjs";
import { prose, rounds, turn, writeLog } from "./inputs.mjs";
import { footprint, mb, median, ms, row, rowsBesideBare, withBoxes } from "./measure.mjs";

async function opened(box, args = []) {
  const start = performance.now();
  const terminal = openTerminal(box, args);
  await nextOutput(terminal, /tokens/);
  return { terminal, time: performance.now() - start };
}

/** Sends keys and waits for an output. Its row also gives the chat's own CPU time, which a busy machine distorts less. */
async function timeKeys(terminal, work, keys, pattern) {
  await sleep(500);
  const [before, start] = [footprint(terminal.child.pid), performance.now()];
  terminal.child.write(keys);
  await nextOutput(terminal, pattern);
  const [time, after] = [performance.now() - start, footprint(terminal.child.pid)];
  row(work, ms(time), `${ms(after.cpuMs - before.cpuMs)} of CPU, ${mb(after.megabytes)}`);
}

/** Runs work in an open chat that has a sandbox of its own. `prepare` fills the sandbox first. */
const inChat = ({ args, prepare, ...settings }, work) =>
  withBoxes([settings], async (box) => {
    prepare?.(box);
    const { terminal } = await opened(box, args);
    await work((...step) => timeKeys(terminal, ...step), terminal);
  });

const numbered = (count, make) => Array.from({ length: count }, (_, n) => make(n));

const untilReady = (box) => async () => {
  const { terminal, time } = await opened(box);
  terminal.child.write("\x04");
  await terminal.exited;
  return time;
};

export const chatReady = () =>
  withBoxes([{}, {}], async (empty, large) => {
    writeLog(large, 2 ** 30);
    await rowsBesideBare(empty, {
      "Chat ready for keys": untilReady(empty),
      "Chat ready, showing the end of a 1 GB log": untilReady(large),
    });
  });

export const chatStreaming = () => {
  const section = (n) =>
    `## Part ${n}\n\n${prose(80, n)}\n\n\`\`\`js\n${`const value = compute("${prose(3, n)}", ${n}); // why\n`.repeat(8)}\`\`\`\n\n`;
  const pieces = Array.from({ length: 400 }, (_, n) => section(n))
    .join("")
    .match(/[\s\S]{1,7}/gu)
    .slice(0, 50_000);
  return withBoxes(
    [
      {
        script: [{ pieces: pieces.slice(0, 6000), pieceDelay: 1 }, { pieces }, { pieces }, { pieces }],
        config: { compaction: false },
      },
    ],
    async (box) => {
      const { terminal } = await opened(box);
      const ask = (text) => Promise.all([nextOutput(terminal, /Ask anything/), terminal.type(text, "\r")]);
      await terminal.type("go", "\r");
      const echoes = [];
      for (let count = 1; count <= 60; count++) {
        await sleep(40 + Math.random() * 40);
        const start = performance.now();
        terminal.child.write("z");
        await nextOutput(terminal, new RegExp(`z{${count}}`));
        echoes.push(performance.now() - start);
      }
      row("A key's echo while text streams", ms(median(echoes)), `worst of 60: ${ms(Math.max(...echoes))}`);
      await Promise.all([nextOutput(terminal, /Ask anything/), terminal.type("\x15")]);

      const sizes = [];
      const [start, cpuAtStart] = [performance.now(), footprint(terminal.child.pid).cpuMs];
      for (let reply = 0; reply < 3; reply++)
        sizes.push(await ask("more").then(() => mb(footprint(terminal.child.pid).megabytes)));
      row(
        "Chat showing 50,000 deltas",
        ms((performance.now() - start) / 3),
        `${ms((footprint(terminal.child.pid).cpuMs - cpuAtStart) / 3)} of CPU; memory after each of three: ${sizes.join(", ")}`,
      );
      // V8 shrinks its heap once, within a minute of the last work.
      await sleep(60_000);
      const before = footprint(terminal.child.pid).cpuMs;
      await sleep(10_000);
      row(
        "An idle chat, a minute after its last work",
        `${ms(footprint(terminal.child.pid).cpuMs - before)} of CPU in 10 s`,
      );
    },
  );
};

export const chatMemory = () =>
  withBoxes(
    [
      {
        script: () => `## Answer\n\n${prose(60, 1)}\n\nFinished.`,
        config: { providers: { custom: { context_tokens: 16_000 } } },
      },
    ],
    async (box) => {
      const { terminal } = await opened(box);
      const sizes = [];
      for (let count = 1; count <= 500; count++) {
        const answered = nextOutput(terminal, /Finished\./);
        terminal.child.write(`question ${count}\r`);
        await answered;
        await until(() => !existsSync(`${box.logPath()}.lock`));
        if (count % 100 === 0) sizes.push(footprint(terminal.child.pid).megabytes);
      }
      row("A chat's memory after 500 turns", mb(sizes.at(-1)), `after each 100: ${sizes.map(mb).join(", ")}`);
    },
  );

export async function chatDiffs() {
  const source = (lines, name) =>
    numbered(lines, (n) => `  const ${name}${n} = check("${prose(6, n)}", ${n});\n`).join("");
  const rewrite = [
    call("read_file", { path: "a.js" }),
    call("write_file", { path: "a.js", content: source(5000, "after") }),
    "Finished.",
  ];
  await inChat(
    { script: rewrite, config: { compaction: false }, files: { "a.js": source(5000, "before") } },
    async (time) => {
      await time("Asking to approve an edit of 5,000 lines", "go\r", /Allow it/);
      await time("Approving it, until the turn ends", "\r", /Finished\./);
      await time("/diff of that file, whole", "/diff a.js\r", /after4999/);
    },
  );
  const calls = numbered(500, (n) => ({
    name: "write_file",
    args: { path: `f${1000 + n}.js`, content: source(100, "v") },
  }));
  await inChat({ script: [{ calls }, "Finished."], config: { compaction: false }, args: ["--yes"] }, async (time) => {
    await time("Showing 500 new files of 100 lines", "go\r", /Finished\./);
    await time("/diff of those files", "/diff\r", /f1499/);
  });
}

export async function chatHistory() {
  function prepare(box) {
    for (let n = 0; n < 1000; n++)
      box.write(
        box.logPath(`s${n}`),
        jsonLines(
          numbered(10, (each) => turn(n + each))
            .flat()
            .map((entry) => ({ ...entry, folder: box.work })),
        ),
      );
  }
  await inChat({ prepare }, async (time) => {
    await time("/resume among 1,000 sessions", "/resume\r", /Tab: all/);
    await time("Narrowing that list", "s777", /· s777/);
  });
  await inChat({ prepare: (box) => writeLog(box, 25e6) }, async (time) => {
    await time("The first Up after 10,000 turns", "\x1b[A", /›/);
    await time("/export of 10,000 turns", "\x15/export a.md\r", /· .*a\.md/);
    await time("Esc Esc after 10,000 turns", "\x1b[27u\x1b[27u", /which message/);
    await time("Going back from there", "\r", /Went back/);
  });
}

export async function chatInput() {
  await inChat({ config: { compaction: false } }, async (time) => {
    await time("A paste of 1 MB", `\x1b[200~${`${prose(10)}\r`.repeat(18_000)}\x1b[201~`, /paste #1/);
    await time("Sending it", "\r", /Hello there/);
  });
  function prepare(box) {
    for (let n = 0; n < 50_000; n++) box.write(`p${n % 50}/m${n % 1000}/file${n}.ts`, "");
    box.write("zz/needle.ts", "");
  }
  await inChat({ prepare }, async (time) => {
    await time("@ finding the last of 50,000 files", "@needl", /zz\/needle/);
    await time("The next key there", "e", /@needle/);
  });
}

export async function chatLongWork() {
  await inChat({}, async (time) => {
    await time("A command that prints 50 MB", `!yes '${prose(10)}' | head -c 50000000\r`, /more lines/);
    await time("Opening that output with Ctrl+O", "\x0f", /That was the last/);
  });
  const script = rounds(500, (n) => ({ name: "read_file", args: { path: `f${n}.txt` } }));
  const files = Object.fromEntries(numbered(501, (n) => [`f${n}.txt`, prose(50, n)]));
  await inChat({ script, files, config: { limits: { max_steps: 1000 } } }, (time) =>
    time("A turn of 500 rounds in the chat", "go\r", /Done\./),
  );
}
