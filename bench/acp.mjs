// `agent acp`, as an editor uses it: one process, and requests over its stdin and stdout.
import assert from "node:assert/strict";
import { connectEditor } from "./drivers.mjs";
import { SAME_CONTEXT, writeLog } from "./inputs.mjs";
import { ms, race, row, times, withBoxes } from "./measure.mjs";

/** Resumes a session with a log of this size. `prompt` is a job that makes one turn in it. */
async function resume(box, bytes) {
  writeLog(box, bytes, SAME_CONTEXT);
  const { request, close } = await connectEditor(box);
  const sessionId = "default";
  await request("session/resume", { sessionId, cwd: box.work, mcpServers: [] });
  async function prompt() {
    const { stopReason } = await request("session/prompt", { sessionId, prompt: [{ type: "text", text: "hello" }] });
    assert.equal(stopReason, "end_turn");
  }
  return { prompt, close };
}

export const acp = () =>
  withBoxes([{}, {}], async (box, largeBox) => {
    async function initialize() {
      const start = performance.now();
      const { close } = await connectEditor(box);
      const time = performance.now() - start;
      await close();
      return time;
    }
    const start = await race({ bare: box.bare, initialize });
    row(
      "`agent acp`, until `initialize` is answered",
      ms(start.initialize),
      `${times(start.initialize, start.bare, "bare Node")} (the limit is 4x)`,
    );

    const sessions = [await resume(box, 10_000), await resume(largeBox, 100e6)];
    const { small, large } = await race({ small: sessions[0].prompt, large: sessions[1].prompt }, 30);
    row("`agent acp`, a prompt on a small log", ms(small));
    row("`agent acp`, a prompt on a 100 MB log", ms(large), times(large, small, "the small log"));
    for (const { close } of sessions) await close();
  });
