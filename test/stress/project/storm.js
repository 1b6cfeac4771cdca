// Long turns of several processes in one git project, under SIGKILL. The seed fixes the choices, though not the timing.
//
// The storm comes in waves. First two processes work in one session and a third in another, while a fourth steers them.
// When all have ended, the files are checked. Then a session's last turn is undone and redone, while a bystander works.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hasBubblewrap } from "../../support/bubblewrap.js";
import { createSandbox } from "../../support/sandbox.js";
import { checkTurnsAreWhole, wholeLines } from "../log-checks.js";
import { seeded } from "../random.js";
import { checkEdits, checkRecords, sharedLines } from "./checks.js";
import { BYSTANDER, createProject, SESSIONS, takeTraces } from "./files.js";
import { newTally } from "./kills.js";
import { checkNoProcessIsLeft, killMarkedProcesses } from "./processes.js";
import { openSteering } from "./steering.js";
import { openTurns } from "./turns.js";
import { undoAndRedo } from "./undo.js";

const TURNS_IN_A_ROW = 5;
/** A kill can miss its phase, most of all on a busy machine. This many more waves may make up for that. */
const SPARE_WAVES = 20;
const CONFIG = {
  mode: "auto",
  compaction: { trigger_tokens: 6000, keep_tokens: 1000 },
  limits: { lock_timeout_seconds: 600 },
};

/** Why this machine cannot run the storm, if it cannot. */
export const whyNoStorm = () => (hasBubblewrap ? undefined : "it needs Linux with a working bubblewrap");

/** Runs the storm until `kills` live processes have been killed and each phase was hit. Gives the counts. */
export async function projectStorm({ kills, seed, onWave }) {
  const box = await createSandbox({ keeps: false, window: 12_000, config: CONFIG });
  Object.assign(box.env, { PATH: `${box.env.PATH}:${box.root}`, TMPDIR: `${box.root}/tmp` });
  mkdirSync(box.env.TMPDIR);
  createProject(box);
  const [random, tally] = [seeded(seed), newTally()];
  const turns = openTurns(box, random, tally);
  const steering = openSteering(box, random, tally, turns.steered);
  const storm = { box, random, tally, turns, steering, runs: [] };
  const finishATurn = (session) => turns.run(session, { isSpared: true, rounds: 1 });
  try {
    await together(SESSIONS.map(finishATurn));
    for (; tally.total() < kills; onWave?.(tally.total())) await wave(storm);
    for (let spare = 0; spare < SPARE_WAVES && tally.missed().length; spare++) await wave(storm);
    await together([...SESSIONS, BYSTANDER].map(finishATurn));
    await checkNoProcessIsLeft(box.root);
    return finalCheck(storm);
  } finally {
    turns.close();
    killMarkedProcesses(box.root);
    box.close();
  }
}

/** Unlike Promise.all, it lets no work go on behind a failure. */
async function together(work) {
  await Promise.allSettled(work);
  await Promise.all(work);
}

async function wave(storm) {
  const { box, random, tally, turns, steering } = storm;
  const [firstAsk, earlierLines] = [turns.asks.length, sharedLines(box)];
  const isSpared = () => !tally.missed().length && !random(6);
  let isWorking = true;
  async function work(session) {
    for (let turn = 0; turn < TURNS_IN_A_ROW; turn++) await turns.run(session, { isSpared: isSpared() });
  }
  async function steer() {
    for (; isWorking; await sleep(random(300))) await steering.send(SESSIONS[random(SESSIONS.length)]);
  }
  await together([together([SESSIONS[0], ...SESSIONS].map(work)).finally(() => (isWorking = false)), steer()]);
  await checkNoProcessIsLeft(box.root);
  storm.runs.push(...takeTraces(box));
  checkEdits(box, turns.asks.slice(firstAsk), earlierLines);

  await together([undoAndRedo(storm, SESSIONS[random(SESSIONS.length)]), turns.run(BYSTANDER)]);
  checkEdits(box, turns.asks.slice(-1), []);
}

function finalCheck({ box, tally, turns, steering, runs }) {
  assert.deepEqual(box.server.refused, [], "the strict server refused a request");
  const logs = [...SESSIONS, BYSTANDER].map((session) => wholeLines(box.read(box.logPath(session))));
  logs.forEach(checkTurnsAreWhole);
  const entries = logs.flat();
  const work = checkRecords(entries, turns.asks, [...runs, ...takeTraces(box)]);
  const steeringMessages = steering.check(entries);
  assert.deepEqual(tally.missed(), [], "no kill landed in these phases");
  for (const [name, count] of Object.entries(work)) assert.ok(count, `the storm had no ${name}`);
  return { kills: tally.total(), during: tally.phases, while: tally.circumstances, ...work, steeringMessages };
}
