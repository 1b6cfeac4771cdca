// The model of the storm. It works through many rounds, and its talk and its outputs soon fill the window.
import { readFileSync } from "node:fs";
import { ROOT } from "../../support/sandbox.js";
import { BYSTANDER, PAGES, SHARED, TRACES } from "./files.js";

const IN_PLACE = readFileSync(`${ROOT}/prompts/notes/compact-in-place.md`, "utf8");

const traced = (id, command) => `echo >> ${TRACES}/${id}.start; ${command}; echo >> ${TRACES}/${id}.end`;

/** Each gives a call for the id that it will have. */
const CALLS = {
  rewrite: (id, { session }) => ({
    name: "shell",
    args: { command: traced(id, `for n in {0..${PAGES - 1}}; do echo ${id} $n > ${session}/page-$n; done; seq 700`) },
  }),
  slow: (id) => ({ name: "shell", args: { command: traced(id, "seq 900; sleep 0.05") } }),
  // One that ignores SIGTERM is the hardest to stop. Outside the sandbox, only the watchdog can do it.
  background: (id, { approvesAll }) => ({
    name: "shell",
    args: { command: traced(id, "trap '' TERM; sleep 600"), background: true, unsandboxed: approvesAll },
  }),
  edit: (id) => ({ name: "edit_file", args: { path: SHARED, old: "END", new: `${id}\nEND` } }),
  write: (id, { session }) => ({ name: "write_file", args: { path: `${session}/notes/${id}`, content: `${id}\n` } }),
};
const BYSTANDERS_CALLS = ["rewrite", "slow", "write"];

/** A summary is asked for in a request without tools, or at the end of an ordinary one. */
export const isForSummary = ({ tools, last }) => !tools.length || last.text.includes(IN_PLACE.split("{{")[0]);

export const SUMMARY = "The work goes on. Pages were rewritten, notes were written and lines were added. ".repeat(3);

/** The next reply in a turn. The first call rewrites the pages, so that there is much to undo. */
export function nextReply(ask, random) {
  if (ask.roundsLeft-- <= 0) return { text: `answer ${ask.token} ${"word ".repeat(random(200))}end` };
  const kinds = ask.session === BYSTANDER ? BYSTANDERS_CALLS : Object.keys(CALLS);
  const calls = Array.from({ length: 1 + random(2) }, () => {
    const kind = ask.calls ? kinds[random(kinds.length)] : "rewrite";
    const id = `${ask.token}_${++ask.calls}`;
    return { id, ...CALLS[kind](id, ask) };
  });
  return { text: `${ask.token} ${"thought ".repeat(random(400))}end`, calls };
}
