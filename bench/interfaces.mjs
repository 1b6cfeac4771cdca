// Each feature of long jobs through each interface, on a small and on a large input.
// All rows take some minutes. `ONLY=Undo npm run bench -- interfaces` runs only those whose name holds that word.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "../test/support/fake-server.js";
import { samplePdf } from "../test/support/pdf-sample.js";
import { ANSWER, DRIVERS } from "./drivers.mjs";
import { commitAll, many, prose, writeTree } from "./inputs.mjs";
import { ms, race, withBoxes } from "./measure.mjs";

const RUNS = 3;
/** The chat shows an answer a moment before its turn ends, and a message sent in that moment would steer it. */
const SETTLE_MS = 150;

/** Makes each turn these calls, one a round. A request without tools is one for a summary. */
function scriptCalls(box, makeCalls) {
  let left;
  let turns = 0;
  box.server.script = ({ body }) => {
    if (!body.tools) return prose(300);
    left ??= makeCalls(turns++);
    const next = left.shift();
    if (!next) left = undefined;
    return typeof next === "function" ? next(body) : (next ?? ANSWER);
  };
}

function project(box, files) {
  writeTree(box, files);
  commitAll(box);
}

const shell = (command, more) => call("shell", { command, ...more });

function changingFiles(box, files) {
  project(box, files);
  scriptCalls(box, (turn) => [shell(`find packages -name '*.ts' -exec sed -i '1i // ${turn}' {} +`)]);
}

const UNDO = { name: "undo", shows: /Undid/ };
const REDO = { name: "redo", shows: /Redid/ };

/** `prepare` gets a sandbox and one of the sizes. `job` is what is timed, by default one turn. */
const CASES = [
  {
    work: "A turn in a project of 20 and 20,000 files",
    sizes: [20, 20_000],
    prepare(box, files) {
      project(box, files);
      scriptCalls(box, () => []);
    },
  },
  {
    work: "Five sandboxed commands with snapshots, in 20 and 20,000 files",
    sizes: [20, 20_000],
    prepare(box, files) {
      project(box, files);
      scriptCalls(box, (turn) => many(5, (n) => shell(`echo ${turn} >built-${n}`)));
    },
  },
  {
    work: "A search with context, in 20 and 20,000 files",
    sizes: [20, 20_000],
    prepare(box, files) {
      project(box, files);
      scriptCalls(box, () => [call("search_files", { pattern: "zebraCrossing", context: 3 })]);
    },
  },
  {
    work: "10 and 400 rounds of 12 kB in a window of 32k",
    sizes: [10, 400],
    config: { providers: { custom: { context_tokens: 32_000 } } },
    prepare(box, count) {
      box.write("notes.txt", many(600, (n) => prose(20, n)).join("\n"));
      const read = (n) => call("read_file", { path: "notes.txt", offset: n + 1, limit: 100 }, { text: prose(40, n) });
      scriptCalls(box, () => many(count, read));
    },
  },
  {
    work: "A background command that prints 10 and a million lines",
    sizes: [10, 1e6],
    prepare(box, lines) {
      const idIn = (body) => /\bid: (\S+)/.exec(body.messages.at(-1).content)[1];
      scriptCalls(box, () => [
        shell(`seq ${lines}`, { background: true }),
        (body) => call("process", { action: "read", id: idIn(body), wait_seconds: 30 }),
      ]);
    },
  },
  {
    work: "`fetch_url` of a page of 20 kB and 2 MB",
    sizes: [100, 10_000],
    config: { permissions: { allow: ["fetch_url(127.0.0.1:*)"] } },
    prepare(box, rows) {
      const html = `<table>${many(rows, (n) => `<tr><td><a href="/${n}">${n}</a><td>${prose(30, n)}`).join("")}</table>`;
      const site = createServer((_, response) => response.setHeader("content-type", "text/html").end(html));
      site.listen(0, "127.0.0.1").unref();
      scriptCalls(box, () => [call("fetch_url", { url: `http://127.0.0.1:${site.address().port}/` })]);
    },
  },
  {
    work: "Reading a PDF of 2 and 500 pages",
    sizes: [2, 500],
    prepare(box, pages) {
      const pdf = samplePdf(many(pages, (page) => many(50, (line) => `Line ${line} of page ${page}`)));
      // A process remembers the text of its latest PDF, so two files are read alternately.
      for (const name of ["0.pdf", "1.pdf"]) box.write(name, pdf);
      scriptCalls(box, (turn) => [call("read_file", { path: `${turn % 2}.pdf` })]);
    },
  },
  {
    work: "Undo of 2 and 500 files",
    sizes: [2, 500],
    prepare: changingFiles,
    job: ({ ask, run }) => run && { before: ask, run: () => run(UNDO) },
  },
  {
    work: "Redo of 2 and 500 files",
    sizes: [2, 500],
    prepare: changingFiles,
    job: ({ ask, run }) =>
      run && {
        before: () =>
          ask()
            .then(settle)
            .then(() => run(UNDO)),
        run: () => run(REDO),
      },
  },
  {
    work: "The diff of 2 and 500 files",
    sizes: [2, 500],
    prepare: changingFiles,
    job: ({ ask, run }) => run && { before: ask, run: () => run({ name: "diff", shows: /module-/ }) },
  },
  {
    work: "From a steering message of 20 bytes and 100 kB to the answer",
    sizes: [20, 100_000],
    prepare(box, bytes) {
      box.write("a.txt", "hello\n");
      box.steering = "Enough now. ".padEnd(bytes, "word ");
      let round = 0;
      box.server.script = ({ body }) =>
        JSON.stringify(body.messages.at(-1)).includes("Enough now.")
          ? ANSWER
          : call("read_file", { path: "a.txt", limit: ++round }, { delay: 10 });
    },
    job({ ask, steer }, box) {
      let turn;
      return (
        steer && {
          before() {
            turn = ask();
          },
          run: () => Promise.all([steer(box.steering), turn]),
        }
      );
    },
  },
];

const settle = () => sleep(SETTLE_MS);

/** Undefined where the interface has no such feature. */
async function timeThrough(open, box, makeJob = ({ ask }) => ({ run: ask })) {
  const driver = await open(box);
  const job = makeJob(driver, box);
  const before = () => settle().then(job.before).then(settle);
  const time = job && (await race({ time: { before, run: job.run } }, RUNS)).time;
  await settle();
  await driver.close();
  return time;
}

/** Nothing may be quick because it failed. */
function assertCallsWorked(box) {
  for (const name of readdirSync(box.path("../agent/sessions")))
    for (const { kind, status = "ok", output } of box.entries(name))
      assert(kind !== "tool_result" || status === "ok", output);
}

function chosenCases(word = "") {
  const chosen = CASES.filter(({ work }) => work.toLowerCase().includes(word.toLowerCase()));
  assert(chosen.length, `No row's name holds "${word}". There are:\n${CASES.map(({ work }) => work).join("\n")}`);
  return chosen;
}

export async function interfaces() {
  const cases = chosenCases(process.env.ONLY);
  console.log(`\n| Work | ${Object.keys(DRIVERS).join(" | ")} |\n|---|---|---|---|---|`);
  for (const { work, sizes, config, prepare, job } of cases) {
    const settings = { config: { mode: "auto", ...config } };
    await withBoxes([settings, settings], async (...boxes) => {
      for (const [index, box] of boxes.entries()) prepare(box, sizes[index]);
      const cells = [];
      for (const open of Object.values(DRIVERS)) {
        const results = [];
        for (const box of boxes) results.push(await timeThrough(open, box, job));
        cells.push(results[0] ? results.map(ms).join(", ") : "");
      }
      boxes.forEach(assertCallsWorked);
      console.log(`| ${[work, ...cells].join(" | ")} |`);
    });
  }
}
