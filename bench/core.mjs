// The turn itself, through the command.
import { readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { BIN } from "../test/support/sandbox.js";
import { commitAll, rounds, SAME_CONTEXT, writeLog, writeTree } from "./inputs.mjs";
import { mb, ms, peakMegabytes, race, row, rowsBesideBare, times, withBoxes } from "./measure.mjs";
import { peersFor, shellCallFor } from "./peers.mjs";

const ASK = ["ask", "hello"];

/** A job whose session is put back as it was before each run. */
export function fromSameLog(box, args = ASK, options = undefined, session = "default") {
  const log = box.logPath(session);
  const size = statSync(log, { throwIfNoEntry: false })?.size;
  const before = () => {
    rmSync(log.replace("jsonl", "skip"), { force: true });
    if (size === undefined) rmSync(log, { force: true });
    else truncateSync(log, size);
  };
  return { before, run: box.job(args, options) };
}

const peerJobs = (box) =>
  Object.fromEntries(Object.entries(peersFor(box)).map(([name, peer]) => [name, box.job([], peer)]));

async function peerRows(box, work, results) {
  for (const [name, { command, env }] of Object.entries(peersFor(box))) {
    if (results[name])
      row(
        `${work}: ${name}`,
        `${ms(results[name])}, ${mb(await peakMegabytes(box, command, { env }))}`,
        times(results[name], results.ours, "ours"),
      );
  }
}

export const startUp = () =>
  withBoxes([{}, { config: "thinking: low\nlimits:\n  max_steps: 20\n" }, {}], async (box, configured, project) => {
    writeTree(project, 200);
    commitAll(project);
    await project.job(ASK)();
    const [session] = readdirSync(project.path("../agent/sessions"));
    const results = await race(
      {
        bare: box.bare,
        ours: fromSameLog(project, ASK, {}, session),
        first: fromSameLog(project, [...ASK, "-s", "first"], {}, "first"),
        ...peerJobs(project),
      },
      31,
    );
    row("Bare Node", `${ms(results.bare)}, ${mb(await peakMegabytes(box, [process.execPath, "empty.cjs"]))}`);
    row(
      "One-shot `ask` in a project",
      `${ms(results.ours)}, ${mb(await peakMegabytes(project, [process.execPath, BIN, ...ASK]))}`,
      times(results.ours, results.bare, "bare Node"),
    );
    row(
      "The same after a break, which runs `git status`",
      ms(results.first),
      times(results.first, results.bare, "bare Node"),
    );
    await peerRows(project, "One-shot in a project", results);
    await rowsBesideBare(box, {
      "One-shot outside a project": fromSameLog(box),
      "One-shot with a config.yaml": fromSameLog(configured),
      "One-shot, Responses": fromSameLog(configured, ASK, { env: { AGENT_PROTOCOL: "responses" } }),
      "One-shot, Messages": fromSameLog(configured, ASK, { env: { AGENT_PROTOCOL: "anthropic" } }),
      "`--help`": box.job(["--help"]),
      "`--version`": box.job(["--version"]),
      "Tab, for the names of sessions": box.job(["__complete", "zsh", "--", "ask", "-s", ""]),
    });
    const { stdout } = await box.run([...ASK, "--dry-run", "-s", "fresh"]);
    row("A default request", `${Buffer.byteLength(stdout) - 1} bytes`);
  });

export const toolRounds = () => {
  const reads = rounds(20, (n) => ({ name: "read_file", args: { path: "a.txt", limit: n } }));
  const commands = rounds(20, (n, body) => shellCallFor(body, `echo ${n}`));
  return withBoxes(
    [{}, { script: reads, files: { "a.txt": "hello\n" } }, { script: commands }],
    async (plain, reading, running) => {
      const { aichat: _, ...peers } = peerJobs(running);
      const results = await race({
        one: fromSameLog(plain),
        read: fromSameLog(reading),
        ours: fromSameLog(running, [...ASK, "-y"]),
        ...peers,
      });
      const { one, read, ours } = results;
      row("20 rounds of `read_file`", ms(read), times(read, one, "a one-shot"));
      row("20 rounds of `shell`, each synced first", ms(ours), times(ours, one, "a one-shot"));
      await peerRows(running, "20 rounds of `shell`", results);
    },
  );
};

export const largeLog = () =>
  withBoxes([{}, {}], async (small, large) => {
    writeLog(small, 50_000, SAME_CONTEXT);
    writeLog(large, 2 ** 30, SAME_CONTEXT);
    const same = await race({ small: fromSameLog(small), large: fromSameLog(large) });
    row("A turn on a 1 GB log", ms(same.large), times(same.large, same.small, "a 100 kB log"));

    const searches = { "a word": "zebra", "two words, one common": "the zebra", "a word that is not ASCII": "ÜBERALL" };
    const jobs = Object.entries(searches).map(([name, query]) => [name, large.job(["history", "--search", query])]);
    const peak = mb(await peakMegabytes(large, [process.execPath, BIN, "history", "--search", "zebra"]));
    for (const [name, time] of Object.entries(await race(Object.fromEntries(jobs), 3)))
      row(`Searching 1 GB for ${name}`, ms(time), `${Math.round(1024_000 / time)} MB/s, ${peak}`);
    await rowsBesideBare(small, {
      "`history` on 1 GB": large.job(["history"]),
      "`undo` on 1 GB": fromSameLog(large, ["undo"]),
      "`new` on 1 GB": fromSameLog(large, ["new"]),
    });

    for (const box of [small, large]) {
      box.configure({ compaction: false });
      writeLog(box, 5 * 2 ** 20);
    }
    const unmarked = await race({ small: fromSameLog(small), large: fromSameLog(large) }, 7);
    row(
      "A turn on 1 GB that sends all it may, with no skip file",
      ms(unmarked.large),
      times(unmarked.large, unmarked.small, "a 5 MB log"),
    );
  });

export const hugeOutput = () => {
  const command = "yes 'a line of output from a very chatty build step' | head -c 500000000";
  const script = ({ body }) =>
    /"tool"|function_call_output/.test(JSON.stringify(body.messages ?? body.input))
      ? "Done."
      : { calls: [shellCallFor(body, command)] };
  return withBoxes([{ script }], async (box) => {
    const { aichat: _, ...peers } = peerJobs(box);
    const args = [...ASK, "-y", "--no-history"];
    const floor = box.job([], { command: ["sh", "-c", `${command} | cat > /dev/null`] });
    const results = await race({ floor, ours: box.job(args), ...peers }, 5);
    row(
      "A command prints 500 MB",
      `${ms(results.ours)}, ${mb(await peakMegabytes(box, [process.execPath, BIN, ...args]))}`,
      times(results.ours, results.floor, "piping it to `cat`"),
    );
    await peerRows(box, "500 MB", results);
  });
};

export const queue = () =>
  withBoxes([{}], async (box) => {
    const { before, run } = fromSameLog(box);
    const inTurn = async () => {
      for (let count = 0; count < 64; count++) await run();
    };
    const { serial, queued } = await race(
      { serial: { before, run: inTurn }, queued: { before, run: () => Promise.all(Array.from({ length: 64 }, run)) } },
      3,
    );
    row("64 `ask`s queued on one session", ms(queued), times(queued, serial, "one after another"));
  });

export const takeover = () => {
  const box = { onRequest() {} };
  return withBoxes(
    [
      {
        onRequest: () => box.onRequest(),
        script: ({ body }) => (/hold(?!.*hello)/s.test(body.messages.at(-1).content) ? { delay: 60_000 } : "ok"),
      },
    ],
    async (real) => {
      const request = () => new Promise((resolve) => Object.assign(box, { onRequest: resolve }));
      const afterKill = async () => {
        const holder = real.start(["ask", "hold"]);
        await request();
        const waiter = real.start(ASK);
        await new Promise((resolve) =>
          waiter.child.stderr.once("data", () => setTimeout(resolve, Math.random() * 200)),
        );
        const start = performance.now();
        holder.child.kill("SIGKILL");
        await request();
        return performance.now() - start;
      };
      row("From a holder's death to the waiter's request", ms((await race({ afterKill }, 7)).afterKill));
    },
  );
};
