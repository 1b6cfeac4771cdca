import { expect, test } from "vitest";
import { guardOutput } from "../../src/tools/guard.ts";

const KEY = "sk-made-up-0123456789";

function shown(output, size) {
  const guard = guardOutput({ limit: 1_000_000, secrets: [KEY], isTerminal: true });
  const bytes = Buffer.from(output);
  for (let at = 0; at < bytes.length; at += size) guard.write(bytes.subarray(at, at + size));
  return guard.end().text;
}

const long = "a plain line é\n".repeat(3000);

test.each([
  ["a bar", "░░ 0%\r█░ 50%\r██ 100%\ndone\n", "██ 100%\ndone\n"],
  ["a shorter redraw", "abcdef\rxy\n", "xycdef\n"],
  ["an erased line", "abcdef\r\x1b[Kxy\n", "xy\n"],
  ["backspaces", "N\bNo |\b/\b-\n", "No -\n"],
  ["CRLF", "one\r\ntwo\r\n", "one\ntwo\n"],
  ["two rows redrawn", `${long}a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n`, `${long}a 2\nb 2\n`],
  ["colours and links", "\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;x\x1b\\link\x1b]8;;\x07\n", "red link\n"],
  ["a cleared screen", "error\n\x1b[2J\x1b[Hagain\n", "error\nagain\n"],
  ["plain text", long, long],
  ["a key with escapes inside", `${KEY.slice(0, 7)}\x1b[31m\x1b[K${KEY.slice(7)}\n`, "[redacted]\n"],
  ["a key that is partly overwritten", `${KEY}\r>\n`, ">redacted]\n"],
])("%s comes out as a terminal shows it, however it is split", (_, output, expected) => {
  for (const size of [1, 3, 5000, 9000, 65536]) expect(shown(output, size), `chunks of ${size}`).toBe(expected);
});
