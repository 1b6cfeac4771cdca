// Does each action to the model and to the built product, and compares the two after each.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { createAgent } from "../../bin/library.mjs";
import { hasBubblewrap } from "../support/bubblewrap.js";
import { createSandbox } from "../support/sandbox.js";
import { readRequest } from "../support/wire.js";
import { FILES } from "./actions.ts";
import * as model from "./model.ts";
import { checkRequest, playModel } from "./server.ts";

const CONFIG = {
  compaction: { trigger_tokens: 3200, keep_tokens: 200 },
  followups: { max_delay: "2h", max_pending: 100 },
  agents: {
    auto_spawn: [
      // The long prompt stands for the tools that it lacks, so that it needs summaries as soon as its parent does.
      { name: "helper", system_prompt: "Help. ".repeat(900), tools: ["read_file", "write_file", "edit_file", "shell"] },
    ],
  },
};
const STATUS = { 0: "completed", 1: "failed", 3: "awaiting_approval" };
const MODE_FLAGS = { ask: [], auto: ["--auto"], read: ["--read-only"] };
const PLAIN = { steps: [], viaLibrary: true };

/** Plays a story in a new project, and returns what it exercised. */
export async function play({ protocol, actions, lacksSandbox }) {
  const world = model.newWorld(hasBubblewrap && !lacksSandbox);
  // No sandbox can enforce this rule, so there is none.
  const config = { ...CONFIG, permissions: { deny: lacksSandbox ? ["write(*.lock)"] : [] } };
  const box = await createSandbox({
    protocol,
    config,
    keeps: false,
    files: { ...world.files, ".gitignore": "ran.log" },
  });
  execFileSync("git", ["init", "-q"], { cwd: box.work, env: box.env });
  const agent = await createAgent({ env: box.env, folder: box.work });
  const person = personAt(box, agent, world);
  const told = [];
  const step = async (action) => {
    told.push(`${model.sessionOf(world).name}, from #${world.clock + 1}#: ${JSON.stringify(action)}`);
    if ((await person.act(action)) === "passed over") told.pop();
    else world.events.push(action.kind);
  };
  try {
    for (const action of actions) await step(action);
    // Whatever has happened, each conversation goes on.
    for (const to of world.sessions.keys())
      for (const action of [{ kind: "switch", to }, ...["ask", "send"].map((kind) => ({ kind, ...PLAIN }))])
        await step(action);
    return world.events;
  } catch (error) {
    const values = error.showDiff
      ? `\nExpected ${JSON.stringify(error.expected)}\nReceived ${JSON.stringify(error.actual)}`
      : "";
    throw new Error(`${error.message}${values}\nThis came at the last of these steps:\n${told.join("\n")}`, {
      cause: error,
    });
  } finally {
    await agent.close();
    await box.stop();
    box.close();
  }
}

function personAt(box, agent, world) {
  const session = () => model.sessionOf(world);
  const run = (...args) => box.run([...args, "-s", session().name]);
  const contentOf = (file) => (box.exists(file) ? box.read(file) : undefined);
  const save = ({ file, content }) => (content ? box.write(file, content) : rmSync(box.path(file), { force: true }));
  let isInLibrary = false;
  const server = playModel(world, async (deed) => {
    if (!deed.steer) return save(deed);
    // The command refuses to steer a turn of the process that started it.
    if (isInLibrary) return expect(await agent.steer(`#${deed.steer}#`, { session: deed.session })).toBeDefined();
    const { code, stderr } = await box.run(["steer", "-s", deed.session, `#${deed.steer}#`]);
    expect(code, stderr).toBe(0);
  });
  box.server.script = server.reply;

  async function exits(code, ...args) {
    const result = await run(...args);
    expect(result.code, `the exit code of ${args[0]} (${result.stdout}${result.stderr})`).toBe(code);
    return result;
  }

  async function endsAs(status, running) {
    const result = await running;
    expect(result.status ?? STATUS[result.code], result.stderr ?? result.error?.message).toBe(status);
  }

  /** Checks what the next message would be sent with. */
  async function checkNextRequest({ name, turns, pause } = session()) {
    if (pause) return [];
    const { stdout, stderr } = await box.run(["ask", "--dry-run", "-s", name, "next"]);
    expect(stdout, stderr).not.toBe("");
    return checkRequest(readRequest(box.env.AGENT_PROTOCOL, JSON.parse(stdout)), model.contextOf(turns));
  }

  async function undoOrRedo(kind) {
    const outcome = kind === "undo" ? model.undo(world) : model.redo(world);
    await exits(outcome ? 0 : 1, kind);
    if (!outcome) world.events.push(`nothing to ${kind}`);
    for (const { file, choices } of outcome?.open ?? []) {
      expect(choices, `what ${file} may hold`).toContain(contentOf(file));
      world.files[file] = contentOf(file);
    }
    if (server.summaries.flat().some((mark) => outcome?.marks.includes(mark)))
      world.events.push(`${kind} of a turn that a summary knows of`);
    await checkNextRequest();
  }

  const storedJobs = () =>
    (box.exists("../agent/jobs") ? readdirSync(join(box.home, "jobs")) : [])
      .filter((name) => name.endsWith(".json"))
      .map((name) => [`../agent/jobs/${name}`, JSON.parse(box.read(`../agent/jobs/${name}`))]);

  const actions = {
    ask(plan) {
      const { mark, status } = model.ask(world, plan);
      const { mode = "ask", yes } = plan;
      const chosen = plan.isSmall ? "custom/small" : undefined;
      const running = plan.viaLibrary
        ? agent.ask(`#${mark}#`, { session: session().name, mode, yes, model: chosen })
        : run("ask", `#${mark}#`, ...MODE_FLAGS[mode], ...(yes ? ["--yes"] : []), ...(chosen ? ["-m", chosen] : []));
      return endsAs(status, running);
    },
    send(plan) {
      const { mark, status } = model.ask(world, plan);
      const running = plan.viaLibrary
        ? agent.agents.send("helper", `#${mark}#`, { session: session().name, yes: plan.yes })
        : run("agents", "send", "helper", `#${mark}#`, ...(plan.yes ? ["--yes"] : []));
      return endsAs(status, running);
    },
    async refused() {
      server.isRefusing = true;
      await endsAs("failed", agent.ask(`#${model.refused(world)}#`, { session: session().name }));
      server.isRefusing = false;
    },
    answer({ approved, viaLibrary }) {
      if (!session().pause) return "passed over";
      const status = model.answer(world, { approved });
      const resume = async ([{ id }]) => agent.resume({ id, approved });
      return endsAs(
        status,
        viaLibrary ? agent.pending(session().name).then(resume) : run(approved ? "approve" : "deny"),
      );
    },
    save: (action) => save(model.save(world, action)),
    undo: () => (session().moments.length || session().pause ? undoOrRedo("undo") : "passed over"),
    redo: ({ insists }) => (insists || session().undos.length ? undoOrRedo("redo") : "passed over"),
    async diff() {
      const listed = JSON.parse((await exits(0, "diff", "--json")).stdout);
      const changed = model.diff(world);
      expect(changed.map(({ file }) => file)).toEqual(expect.arrayContaining(listed.map(({ name }) => name)));
      for (const { file, before, after } of changed.filter(({ isExact }) => isExact)) {
        const lines = listed.find(({ name }) => name === file)?.patch.match(/^[-+]\w.*\n/gm) ?? [];
        const wanted = before === after ? [] : [before && `-${before}`, after && `+${after}`].filter(Boolean);
        expect(lines, `the patch of ${file}`).toEqual(wanted);
        world.events.push("a patch");
      }
    },
    async compact() {
      const earlier = server.summaries.length;
      await exits(session().pause ? 1 : 0, "compact");
      if (server.summaries.length === earlier) return;
      world.events.push("compact writes a summary");
      model.summarised(world);
      await checkNextRequest();
    },
    async new() {
      model.startFresh(world);
      await exits(0, "new");
      await checkNextRequest();
    },
    async fork(action) {
      if (!session().moments.length || world.sessions.length > 3) return "passed over";
      const { copy, turn } = model.fork(world, action);
      const isIt = ({ kind, text }) => kind === "user" && text.includes(`#${turn}#`);
      await exits(
        0,
        "sessions",
        "fork",
        copy.name,
        ...(turn ? ["--at", box.entries(session().name).find(isIt).id] : []),
      );
      if ((await checkNextRequest(copy)).length) world.events.push("a fork with a summary");
      if (action.goesThere) world.current = world.sessions.indexOf(copy);
    },
    switch({ to }) {
      world.current = to % world.sessions.length;
    },
    job: (plan) => exits(0, "jobs", "add", `#${model.addJob(world, plan)}#`, ...MODE_FLAGS[plan.mode]),
    beat() {
      const { name, pause } = session();
      if (pause || world.jobs.some((job) => job.isDue && job.session === name)) return "passed over";
      const heartbeat = { every: "1h", prompt: `#${model.beat(world)}#`, session: name };
      box.write("../beat.yaml", JSON.stringify({ ...CONFIG, heartbeat }));
      // The first beat is due at once.
      rmSync(join(box.home, "heartbeats"), { recursive: true, force: true });
      return exits(0, "watch", "--once", "--config", box.path("../beat.yaml"));
    },
    async watch({ waits }) {
      if (!world.jobs.some((job) => job.session === session().name)) return "passed over";
      // In the place of an hour's wait, each follow-up is made due.
      if (waits) for (const [path, job] of storedJobs()) box.write(path, JSON.stringify({ ...job, due: job.created }));
      if (waits) for (const job of world.jobs) job.isDue = true;
      model.watch(world);
      await exits(0, "watch", "--once");
    },
  };

  async function compare() {
    expect(box.server.refused, "invalid requests").toEqual([]);
    expect(world.exchanges, "requests that never came").toEqual([]);
    expect(Object.fromEntries(FILES.map((file) => [file, contentOf(file)])), "the files").toEqual(world.files);
    expect(contentOf("ran.log")?.trim().split("\n").map(Number) ?? [], "the commands that ran").toEqual(world.ran);
    const pending = (await agent.pending()).map(({ session: name, calls }) => `${name} ${calls.map(({ id }) => id)}`);
    const paused = world.sessions.flatMap(({ name, pause }) => (pause ? `${name} ${pause.call}` : []));
    expect(pending.sort(), "the calls that wait").toEqual(paused);
    const jobs = storedJobs().map(([, job]) => `${job.session} ${job.prompt}`);
    expect(jobs.sort(), "the jobs").toEqual(world.jobs.map((job) => `${job.session} #${job.mark}#`).sort());
  }

  return {
    async act(action) {
      isInLibrary = action.viaLibrary;
      try {
        const outcome = await actions[action.kind](action);
        await compare();
        return outcome;
      } finally {
        // A request that was wrong is the cause of whatever else went wrong.
        for (const fault of server.faults) await Promise.reject(fault);
      }
    },
  };
}
