// Plays the model's side: it checks each request against the exchange that is due, and gives that exchange's reply.
import { expect } from "vitest";

const SMALL_WINDOW = 2900;
const refusal = (message) => ({ status: 400, body: { error: { message } } });

/** A message has its mark as #12#. A summary repeats each mark that its writer was shown, as ~12~. */
const marksIn = (text, pattern) => [...text.matchAll(pattern)].map((match) => Number(match[1]));
const sorted = (marks) => [...new Set(marks)].sort((a, b) => a - b);

/** The words of a request. Calls and results are left out, as they quote the marks of other conversations. */
const wordsOf = ({ messages }) =>
  messages
    .flatMap(({ role, text }) => (role === "tool" ? [] : text))
    .join("\n")
    .replace(/^(call|result): .*/gm, "");

/** Returns the marks that the request has through a summary. */
export function checkRequest(request, context) {
  const [verbatim, summarised] = [/#(\d+)#/g, /~(\d+)~/g].map((pattern) => marksIn(wordsOf(request), pattern));
  const all = context.flatMap((turn) => turn.said);
  // Only a model with a small window may go without older turns.
  const isTrimmed = request.body?.model === "small";
  const isDue = (mark) => !isTrimmed || [...verbatim, ...summarised, context.at(-1).said[0]].includes(mark);
  const said = all.filter(isDue);
  expect(sorted([...verbatim, ...summarised]), "the messages that the request knows of").toEqual(sorted(said));
  expect(verbatim, "the order of the messages").toEqual(said.filter((mark) => verbatim.includes(mark)));
  const shown = request.messages.flatMap(({ calls = [] }) => calls.map(({ id }) => id));
  const due = context.flatMap((turn) =>
    turn.calls.filter((id) => shown.includes(id) || !(isTrimmed || summarised.includes(turn.said[0]))),
  );
  expect(shown, "the calls in the request").toEqual(due);
  return summarised;
}

/** `meanwhile` does what the person does while a reply is awaited. A failed check is kept in `faults`. */
export function playModel(world, meanwhile) {
  const player = { faults: [], summaries: [], isRefusing: false, reply };

  async function replyTo(request) {
    if (player.isRefusing) return refusal("No.");
    if (request.body.model === "small" && request.tokens > SMALL_WINDOW) {
      world.events.push("a request is too long for a small model");
      return refusal(`prompt is too long: ${request.tokens} tokens > ${SMALL_WINDOW} maximum`);
    }
    if (/Write the (new summary|summary of this conversation)/.test(request.last.text)) {
      const marks = sorted(marksIn(wordsOf(request), /[#~](\d+)[#~]/g));
      player.summaries.push(marks);
      world.events.push(request.tools.length ? "a summary from the cached request" : "a summary from a transcript");
      if (world.exchanges[0]?.isHelper) world.events.push("a sub-agent's summary");
      return `This is the summary of all that was said so far, which is these: ${marks.map((mark) => `~${mark}~`).join(" ")}`;
    }
    const due = world.exchanges.shift();
    expect(due, `a request that nothing calls for: ${request.last.text}`).toBeDefined();
    expect(request.system.includes("sub-agent helper"), "the request is the sub-agent's").toBe(due.isHelper);
    checkRequest(request, due.context);
    for (const deed of due.meanwhile) await meanwhile(deed);
    if (due.isQuiet) return "HEARTBEAT_OK";
    return due.call ? { calls: [due.call] } : `#${due.answer}#${" word".repeat(due.isLong ? 600 : 0)}`;
  }

  function reply(request) {
    return replyTo(request).catch((error) => {
      player.faults.push(error);
      return "A check has failed.";
    });
  }

  return player;
}
