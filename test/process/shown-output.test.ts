import { expect, test } from "vitest";
import { shownOutput } from "../../src/process/shown-output.ts";

test.each([true, false])(
  "a key that is renewed while a command runs is masked from then on (terminal: %s)",
  (isTerminal) => {
    const secrets = ["old-key-123456"];
    const chunks = [];
    const output = shownOutput(secrets, isTerminal, (chunk) => chunks.push(chunk));
    output.write(Buffer.from("old-key-123456\n"));
    secrets.unshift("renewed-key-7890123");
    output.write(Buffer.from("renewed-key"));
    output.write(Buffer.from("-7890123 and renewed-key-7890123\n"));
    output.end();
    expect(Buffer.concat(chunks).toString()).toBe("[redacted]\n[redacted] and [redacted]\n");
  },
);
