// alternating.mjs AGENT URL: turns after one that failed in a round of calls, against a llama.cpp server whose chat
// template is alternating.jinja.
import assert from "node:assert/strict";
import { call } from "../support/fake-server.js";
import { createSandbox, until } from "../support/sandbox.js";

const [agent, url] = process.argv.slice(2);
const isUp = () =>
  fetch(`${url}/models`).then(
    ({ ok }) => ok,
    () => false,
  );
await until(isUp, () => url, 120_000);

const statuses = [];
async function passOn({ body }) {
  const answer = await fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify(body) });
  const text = await answer.text();
  statuses.push(answer.status);
  return { raw: (response) => response.writeHead(answer.status).end(text) };
}

const box = await createSandbox({
  protocol: "chat",
  script: [call("read_file", { path: "a.txt" }), { status: 402, body: {} }, passOn, passOn, passOn],
  files: { "a.txt": "The word is pelican." },
});
const ask = (...words) => box.run(["ask", ...words], { command: [agent] });
assert.equal((await ask("Read a.txt.")).code, 1);
for (const text of ["Go on.", "And again."]) {
  const { code, stdout, stderr } = await ask("--no-tools", text);
  assert.deepEqual([code, stdout], [0, "Hello from a tiny model.\n"], stderr);
}
assert.deepEqual(
  statuses.map((status) => status === 200),
  [false, true, true],
  `statuses: ${statuses}`,
);
console.log(`a template that demands alternating roles refused one request (${statuses[0]}), and no more`);
box.close();
