// Made-up inputs with the mix of real ones: prose, code, several scripts, and tool traffic.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { jsonLines, ROOT } from "../test/support/sandbox.js";

const SOURCE = readFileSync(join(ROOT, "src/store/lock.ts"), "utf8");
const WORDS =
  "the build fails when a request for über naïve 日本語 config is retried because its timeout was never set in that file".split(
    " ",
  );

export const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

export const prose = (words, seed = 0) =>
  Array.from({ length: words }, (_, index) => WORDS[(index * 7 + seed * 13 + (index >> 3)) % WORDS.length]).join(" ");

/** About 2.5 KB: a question, a call, its result and an answer. */
export const turn = (n) => [
  { kind: "user", text: `${prose(25, n)}?`, time: "2030-01-01T10:00:00Z" },
  { kind: "tool_call", id: `c${n}`, name: "read_file", arguments: `{"path":"src/file${n}.ts"}` },
  { kind: "tool_result", id: `c${n}`, output: SOURCE.slice((n * 97) % 3000).slice(0, 1500) },
  {
    kind: "assistant",
    text: `## Finding\n\n${prose(100, n)}.\n\n- \`${prose(2, n)}\` is **wrong**`,
    phase: "final_answer",
  },
];

const turns = (count) => jsonLines(Array.from({ length: count }, (_, n) => turn(n)).flat());

/** A log of about this size, with `context` after it. */
export function writeLog(box, bytes, context = "") {
  const block = Buffer.from(turns(Math.min(400, Math.ceil(bytes / 2500))));
  mkdirSync(join(box.logPath(), ".."), { recursive: true });
  for (let size = 0; size < bytes; size += block.length) appendFileSync(box.logPath(), block);
  appendFileSync(box.logPath(), context);
}

/** Twenty turns after a fresh start. */
export const SAME_CONTEXT = `{"kind":"new"}\n${turns(20)}`;

/**
 * A script that makes `count` calls, one a round, and then answers.
 * Every call differs, so that none counts as a loop.
 */
export function rounds(count, makeCall) {
  let step = 0;
  return ({ body }) => (step++ % (count + 1) < count ? { calls: [makeCall(step, body)] } : "Done.");
}

const git = (box, ...args) => execFileSync("git", args, { cwd: box.work, env: box.env });

/** A repository with copies of this project's source files, twenty to a folder. A few hold a rare word. */
export function writeTree(box, count) {
  const sources = readdirSync(join(ROOT, "src"), { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => readFileSync(join(ROOT, "src", name), "utf8"));
  for (let n = 0; n < count; n++) {
    const rare = n % 10_000 ? "" : "zebraCrossing(12); // XZX2030\n";
    const folder = `packages/package-${Math.floor(n / 1000)}/src/part-${Math.floor(n / 20)}`;
    box.write(`${folder}/module-${n}.ts`, sources[n % sources.length] + rare);
  }
  box.write(".gitignore", "node_modules/\ndist/\n/coverage\n*.log\n*.tmp\n.cache\n.DS_Store\n**/generated/*.js\n");
  git(box, "init", "-q");
}

export function commitAll(box) {
  git(box, "add", ".");
  git(box, "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Start");
}
