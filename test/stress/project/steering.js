// Sends steering messages from other processes, and kills some of the senders.
import assert from "node:assert/strict";
import { ofKind, repeated } from "../log-checks.js";

export function openSteering(box, random, tally, onAccepted) {
  const [accepted, refused] = [[], []];
  let sent = 0;
  let lastMs = 50;

  async function send(session) {
    const text = `steer-${sent++}`;
    const startedAt = Date.now();
    const { child, done } = box.start(["steer", "--session", session, text]);
    // The message is written at the very end of a run, so the kill is aimed at the second half.
    const isDoomed = !random(tally.phases["agent steer"] ? 6 : 2);
    const timer = isDoomed && setTimeout(() => child.kill("SIGKILL"), (lastMs + random(lastMs)) / 2);
    const { code, signal, stderr } = await done;
    clearTimeout(timer);
    if (signal === "SIGKILL") return tally.count("agent steer");
    lastMs = Date.now() - startedAt;
    if (code) assert.match(stderr, /No turn is running/, `${text} failed`);
    (code ? refused : accepted).push(text);
    if (!code) onAccepted(session);
  }

  /** The message of a sender that was killed may or may not have arrived. */
  function check(entries) {
    const logged = ofKind(entries, "steer").map(({ text }) => text);
    assert.deepEqual(repeated(logged), [], "a steering message was delivered twice");
    assert.deepEqual(
      accepted.filter((text) => !logged.includes(text)),
      [],
      "an accepted steering message was lost",
    );
    assert.deepEqual(
      refused.filter((text) => logged.includes(text)),
      [],
      "a refused steering message was delivered",
    );
    return accepted.length;
  }

  return { send, check };
}
