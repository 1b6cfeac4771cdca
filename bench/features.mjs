// Each feature through the command, and inputs at their usual size and at ten times that.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { jsonLines, ROOT } from "../test/support/sandbox.js";
import { fromSameLog } from "./core.mjs";
import { many, prose, rounds, turn, writeLog } from "./inputs.mjs";
import { footprint, mb, ms, race, row, rowsBesideBare, times, withBoxes } from "./measure.mjs";

const ASK = ["ask", "hello"];
const oneCall = (name, args) => rounds(1, () => ({ name, args }));
const skills = (count) =>
  Object.fromEntries(
    many(count, (n) => [
      `.agents/skills/s${n}/SKILL.md`,
      `---\nname: s${n}\ndescription: ${prose(20, n)}\n---\n${prose(500, n)}`,
    ]),
  );
const image = (bytes) => Buffer.concat([Buffer.from("\x89PNG\r\n", "latin1"), Buffer.alloc(bytes, "pixels")]);
const EVERYTHING = join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const WITH_MCP = { mcp_servers: { all: { command: [process.execPath, EVERYTHING] } } };

/** [the work, its sandbox, its arguments] */
const TURNS = [
  [
    "A turn that writes memory",
    { script: rounds(1, (n) => ({ name: "memory", args: { action: "add", block: "memory", text: `fact ${n}` } })) },
  ],
  ["A turn with 20 skills and an AGENTS.md", { files: { ...skills(20), "AGENTS.md": prose(600) } }],
  [
    "A command judged by rules",
    {
      script: oneCall("shell", { command: "ls | wc -l" }),
      config: { permissions: { allow: ["shell(ls*)", "shell(wc *)"] } },
    },
  ],
  [
    "A turn with an extension",
    {
      config: { extensions: ["x.mjs"] },
      files: { "../agent/x.mjs": "export default { hooks: { beforeModel() {} } }" },
    },
  ],
  [
    "A turn with `--schema`",
    { script: () => '{"n": 1}', files: { s: '{"type": "object", "required": ["n"]}' } },
    [...ASK, "--schema", "s"],
  ],
  ["A turn with a 1 MB image", { files: { "a.png": image(2 ** 20) } }, [...ASK, "-f", "a.png"]],
  [
    "A turn that calls an MCP server, whose start is included",
    { config: WITH_MCP, script: oneCall("mcp__all__echo", { message: "hi" }) },
    [...ASK, "-y"],
  ],
];

export async function turnFeatures() {
  await withBoxes(
    TURNS.map(([, settings]) => settings),
    (...boxes) =>
      rowsBesideBare(
        boxes[0],
        Object.fromEntries(TURNS.map(([work, , args], index) => [work, fromSameLog(boxes[index], args)])),
        9,
      ),
  );
  await withBoxes([{}, { config: WITH_MCP }], async (none, idle) => {
    await idle.run(ASK);
    const results = await race({ none: fromSameLog(none), idle: fromSameLog(idle) });
    row(
      "A turn with an MCP server that is not called",
      ms(results.idle),
      times(results.idle, results.none, "with none"),
    );
  });
}

export const commands = () =>
  withBoxes(
    [
      { config: { agents: { name_prefix: "w", max_agents: 100, templates: { t: { system_prompt: "Do {{ x }}." } } } } },
      { script: oneCall("write_file", { path: "f", content: "x" }) },
      {},
    ],
    async (box, pausing, jobs) => {
      writeLog(box, 400_000);
      const record = { model: "custom/m", session: "default", input: 9000, cached: 8000, output: 300 };
      for (let day = 1; day <= 28; day++)
        box.write(`../agent/usage/2020-02-${`${day}`.padStart(2, "0")}.jsonl`, jsonLines(many(300, () => record)));
      await rowsBesideBare(
        box,
        {
          "`compact` of 400 kB": fromSameLog(box, ["compact"]),
          "`sessions fork` of 400 kB": {
            before: () => rmSync(join(box.home, "sessions/copy"), { recursive: true, force: true }),
            run: box.job(["sessions", "fork", "copy"]),
          },
          "`export` of 400 kB": box.job(["export"]),
          "`usage` of 8,400 requests": box.job(["usage"]),
          "`approve`": { before: pausing.job(ASK, { code: 3 }), run: pausing.job(["approve"]) },
          "`agents spawn` from a template": box.job(["agents", "spawn", "--template", "t", "--var", "x=1"]),
          "`agents send`": box.job(["agents", "send", "w001", "hello"]),
          "`jobs add`": box.job(["jobs", "add", "--in", "1d", "hello"]),
          "`watch --once` with one job due": {
            before: jobs.job(["jobs", "add", "hello"]),
            run: jobs.job(["watch", "--once"]),
          },
          ...Object.fromEntries(
            ["memory", "sessions", "pending", "inbox", "config show", "models", "doctor"].map((name) => [
              `\`${name}\``,
              box.job(name.split(" ")),
            ]),
          ),
        },
        9,
      );
    },
  );

export const manySessions = () =>
  withBoxes([{}], async (box) => {
    writeLog(box, 2 ** 30);
    for (let n = 1; n < 1000; n++) {
      const entries = many(8, (index) => turn(n + index)).flat();
      Object.assign(entries[0], { folder: box.path(`project${n % 50}`) });
      box.write(box.logPath(`s${n}`), jsonLines(entries));
    }
    await rowsBesideBare(
      box,
      {
        "`sessions` of 1,000, one of them 1 GB, with no hint": {
          before: () => rmSync(join(box.logPath(), "../history.starts"), { force: true }),
          run: box.job(["sessions"]),
        },
        "`history --all` of those": box.job(["history", "--all"]),
      },
      9,
    );
  });

/** [the work at its usual size, a function from a scale to its sandbox and options] */
const SCALED = [
  ["10 MB of piped input", (scale) => [{}, { input: `${prose(20)}\n`.repeat(90_000 * scale) }]],
  ["An answer of 5,000 deltas", (scale) => [{ script: () => ({ pieces: many(5000 * scale, () => "word ") }) }]],
  [
    "`search_files` in 1,000 files",
    (scale) => [
      {
        script: oneCall("search_files", { pattern: "zebra|gnu" }),
        files: Object.fromEntries(many(1000 * scale, (n) => [`d${n % 97}/f${n}.ts`, prose(600, n)])),
      },
    ],
  ],
  [
    "`edit_file` in 2 MB",
    (scale) => [
      {
        script: rounds(1, (n) => ({ name: "edit_file", args: { path: "f", old: "top", new: `top${n}` } })),
        files: { f: `top\r\n${`${prose(20)}\r\n`.repeat(18_000 * scale)}` },
      },
    ],
  ],
  [
    "A reply of 20 calls",
    (scale) => [
      {
        script: ({ body }) =>
          body.messages.length > 2
            ? "Done."
            : { calls: many(20 * scale, (n) => ({ name: "read_file", args: { path: "f", limit: n + 1 } })) },
        files: { f: "x" },
      },
    ],
  ],
  ["30 skills", (scale) => [{ files: skills(30 * scale) }]],
];

export async function scaling() {
  for (const [work, make] of SCALED) {
    const [usual, large] = [make(1), make(10)];
    await withBoxes([usual[0], large[0]], async (one, ten) => {
      const results = await race(
        { one: fromSameLog(one, [...ASK, "-y"], usual[1]), ten: fromSameLog(ten, [...ASK, "-y"], large[1]) },
        5,
      );
      row(work, ms(results.one), `ten times that: ${ms(results.ten)}`);
    });
  }
}

export const subAgents = () => {
  const config = (count) => ({ agents: { max_agents: 100, auto_spawn: many(count, (n) => ({ name: `a${n}` })) } });
  const fanOut = ({ body }) => {
    if (!body.tools) return { text: "Done.", delay: 1000 };
    return body.messages.length > 2
      ? "Done."
      : { calls: many(8, (n) => ({ name: "send_agent_message", args: { id: `a${n}`, text: "go" } })) };
  };
  return withBoxes(
    [{ config: config(8), script: fanOut }, { config: config(0) }, { config: config(100) }],
    async (eight, none, hundred) => {
      row("8 sub-agents that each wait 1 s", ms((await race({ eight: fromSameLog(eight) }, 5)).eight));
      await hundred.run(["agents"]);
      hundred.configure(config(0));
      const results = await race({ none: fromSameLog(none), hundred: fromSameLog(hundred) });
      row("A turn beside 100 idle sub-agents", ms(results.hundred), times(results.hundred, results.none, "with none"));
    },
  );
};

export const watching = () =>
  withBoxes([{ config: "heartbeat:\n  every: 1d\n  prompt: All well?\n" }], async (box) => {
    await rowsBesideBare(box, { "`watch --once` with nothing due": box.job(["watch", "--once"]) });
    const { child } = box.start(["watch"]);
    await sleep(10_000);
    const before = footprint(child.pid).cpuMs;
    await sleep(60_000);
    const { cpuMs, megabytes } = footprint(child.pid);
    row("An idle `watch`", `${ms(cpuMs - before)} of CPU in 60 s, ${mb(megabytes)}`);
  });
