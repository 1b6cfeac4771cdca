// The chat, on a pseudo-terminal.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../test/support/sandbox.js";
import { openTerminal } from "../test/support/terminal.js";
import { prose, writeLog } from "./inputs.mjs";
import { footprint, mb, median, ms, row, rowsBesideBare, withBoxes } from "./measure.mjs";

/** Resolves when the terminal next receives output that matches. */
const output = (terminal, pattern) =>
  new Promise((resolve) => {
    const listener = terminal.child.onData((data) => pattern.test(data) && resolve(listener.dispose()));
  });

async function opened(box) {
  const start = performance.now();
  const terminal = openTerminal(box, []);
  await output(terminal, /tokens/);
  return { terminal, time: performance.now() - start };
}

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
      const ask = (text) => Promise.all([output(terminal, /Ask anything/), terminal.type(text, "\r")]);
      await terminal.type("go", "\r");
      const echoes = [];
      for (let count = 1; count <= 60; count++) {
        await sleep(40 + Math.random() * 40);
        const start = performance.now();
        terminal.child.write("z");
        await output(terminal, new RegExp(`z{${count}}`));
        echoes.push(performance.now() - start);
      }
      row("A key's echo while text streams", ms(median(echoes)), `worst of 60: ${ms(Math.max(...echoes))}`);
      await Promise.all([output(terminal, /Ask anything/), terminal.type("\x15")]);

      const sizes = [];
      const start = performance.now();
      for (let turn = 0; turn < 3; turn++)
        sizes.push(await ask("more").then(() => mb(footprint(terminal.child.pid).megabytes)));
      row(
        "Chat showing 50,000 deltas",
        ms((performance.now() - start) / 3),
        `memory after each of three: ${sizes.join(", ")}`,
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
      for (let turn = 1; turn <= 500; turn++) {
        const answered = output(terminal, /Finished\./);
        terminal.child.write(`question ${turn}\r`);
        await answered;
        await until(() => !existsSync(`${box.logPath()}.lock`));
        if (turn % 100 === 0) sizes.push(footprint(terminal.child.pid).megabytes);
      }
      row("A chat's memory after 500 turns", mb(sizes.at(-1)), `after each 100: ${sizes.map(mb).join(", ")}`);
    },
  );
