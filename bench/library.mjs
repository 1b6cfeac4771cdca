// The library, and a soak that uses it to run thousands of turns in one process.
import assert from "node:assert/strict";
import { join } from "node:path";
import { createAgent } from "../bin/library.mjs";
import { ROOT } from "../test/support/sandbox.js";
import { prose } from "./inputs.mjs";
import { mb, median, ms, race, row, rowsBesideBare, withBoxes } from "./measure.mjs";

const IMPORT = `const agent = await (await import(${JSON.stringify(join(ROOT, "bin/library.mjs"))})).createAgent();`;

export const library = () =>
  withBoxes(
    [{ files: { "create.mjs": IMPORT, "ask.mjs": `${IMPORT} await agent.ask("hello"); await agent.close();` } }],
    async (box) => {
      const program = (name) => box.job([], { command: [process.execPath, name] });
      await box.run(["ask", "hello"]);
      await rowsBesideBare(box, {
        "Library: a program that creates an agent": program("create.mjs"),
        "Library: a program that asks once": program("ask.mjs"),
      });
      const agent = await createAgent({ env: box.env, folder: box.work });
      row("Library: each further turn", ms((await race({ turn: () => agent.ask("hello") }, 50)).turn));
      await agent.close();
    },
  );

const TURNS = 5000;
const STRETCH = 500;

export const soak = () => {
  let largest = 0;
  const script = ({ last, tools, bytes }) => {
    largest = Math.max(largest, bytes);
    if (last.text.endsWith("locker code?"))
      return { calls: [{ name: "search_history", args: { query: "locker code" } }] };
    return last.role === "tool" ? last.text : prose(tools.length ? 60 : 250, bytes);
  };
  return withBoxes([{ isLenient: false, window: 8000, script }], async (box) => {
    const agent = await createAgent({ env: box.env, folder: box.work });
    const durations = [];
    for (let turn = 1; turn <= TURNS; turn++) {
      const start = performance.now();
      assert.equal((await agent.ask(turn === 3 ? "My locker code is 7391." : prose(30, turn))).status, "completed");
      durations.push(performance.now() - start);
      if (turn % STRETCH) continue;
      globalThis.gc();
      const heap = mb(process.memoryUsage().heapUsed / 2 ** 20);
      if ([STRETCH, TURNS / 2, TURNS].includes(turn))
        row(
          `Soak, turns ${turn - STRETCH + 1} to ${turn}`,
          `${ms(median(durations))} a turn`,
          `largest request ${largest} bytes, heap ${heap}`,
        );
      durations.length = 0;
      largest = 0;
    }
    assert.match((await agent.ask("What is my locker code?")).text, /7391/);
    assert.deepEqual(box.server.refused, []);
    row("Soak: the fact from turn 3", "found");
    await agent.close();
  });
};
