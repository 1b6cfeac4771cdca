import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";
import { sse } from "../support/wire.js";

const refuse = (message, status = 400) => ({ status, body: { error: { message } } });
const events = (...all) => ({ raw: (response) => response.writeHead(200).end(all.map(sse).join("")) });
const chunk = (content, finish_reason) => events({ choices: [{ delta: { content }, finish_reason }] }, "[DONE]");
const has =
  (word) =>
  ({ body }) =>
    JSON.stringify(body).includes(word);
/** For each request, whether it was sent "with" or "without" a field. */
const sent = (box, field) => box.requests.map((request) => (has(field)(request) ? "with" : "without"));
const files = { "a.txt": "pelican" };
const read = { name: "read_file", args: { path: "a.txt" } };
const blocks = (stop_reason, ...all) =>
  events(
    ...all.map((content_block, index) => ({ type: "content_block_start", index, content_block })),
    { type: "message_delta", delta: { stop_reason } },
    { type: "message_stop" },
  );
const text = (words) => ({ type: "text", text: words });

test.each([
  ["responses", "encrypted_content", "Encrypted content is not supported with this model.", []],
  ["chat", "cache_control", "messages.0.content: must be a string", ["--model", "custom/~anthropic/claude-x"]],
  ["anthropic", "cache_control", "cache_control: Extra inputs are not permitted", []],
  ["chat", "stream_options", "Unknown field: stream_options", []],
  ["chat", "reasoning_effort", "reasoning_effort is not supported", ["--thinking", "high"]],
])("%s: a refusal of %s costs one request, whatever the session", async (protocol, field, words, flags) => {
  const box = await sandbox({ protocol, script: (request) => (has(field)(request) ? refuse(words) : "ok") });
  for (const session of ["a", "b"])
    expect(await box.run(["ask", "--session", session, ...flags, "hi"])).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(sent(box, field)).toEqual(["with", "without", "without"]);
});

test("a refusal is forgotten when the setting that caused it is mended", async () => {
  const script = ({ body }) =>
    body.reasoning_effort && body.temperature ? refuse("temperature must be 1 when thinking is enabled") : "ok";
  const box = await sandbox({ env: { AGENT_MODEL: "lab/m" }, script });
  for (const body of [{ temperature: 0.2 }, {}]) {
    box.configure({ providers: { lab: { base_url: box.server.url, protocol: "chat", body } } });
    await box.ask("--thinking", "high", "hi");
  }
  expect(sent(box, "reasoning_effort")).toEqual(["with", "without", "with"]);
});

test.each([
  [23, "without"],
  [25, "with"],
  [-25, "with"],
])("%i hours after a refusal, the request is sent %s the field", async (hours, expected) => {
  const box = await sandbox({ script: [refuse("Unknown field: stream_options")] });
  await box.ask("hi");
  const file = join(box.home, "refusals.json");
  const aged = Object.entries(JSON.parse(box.read(file))).map(([what, time]) => [what, time - hours * 3_600_000]);
  box.write(file, JSON.stringify(Object.fromEntries(aged)));
  await box.ask("again");
  expect(sent(box, "stream_options")).toEqual(["with", "without", expected]);
});

test("a field is not blamed when the request fails without it too", async () => {
  const box = await sandbox({ protocol: "chat", script: [refuse("bad stream_options"), refuse("no credit", 402)] });
  await box.ask("hi");
  await box.ask("hi");
  expect(sent(box, "stream_options")).toEqual(["with", "without", "with"]);
});

test.each(["content_filter: RECITATION", "PROHIBITED_CONTENT", "LANGUAGE"])(
  "a stop for %s is a refusal",
  async (reason) => {
    const box = await sandbox({ protocol: "chat", script: () => chunk("half", reason) });
    expect(await box.ask("hi")).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
    expect(box.requests).toHaveLength(1);
  },
);

test.each([
  ["chat", chunk("half", "function_call_filter: MALFORMED_FUNCTION_CALL")],
  ["chat", chunk("half", "OTHER")],
  ["anthropic", blocks("unheard_of", text("half"))],
])("%s: a stop for an unknown reason is tried again (%#)", async (protocol, first) => {
  const box = await sandbox({ protocol, script: [first, "whole"] });
  expect((await box.ask("hi")).stdout).toBe("whole\n");
});

test("Mistral's thinking and Kimi's ids go back only to the model that made them", async () => {
  const thinking = { type: "thinking", thinking: [text("hm")] };
  const id = "functions.read_file:0";
  const script = [chunk([thinking, text("yes")], "stop"), { calls: [{ ...read, id }] }, { calls: [{ ...read, id }] }];
  const box = await sandbox({ protocol: "chat", files, script });
  await box.ask("one");
  await box.ask("two");
  const { messages } = box.requests.at(-1).body;
  expect(messages[2].content).toEqual([thinking, text("yes")]);
  expect(messages.flatMap((each) => each.tool_call_id ?? [])).toEqual([id, "functions.read_file:1"]);
  await box.run(["ask", "--model", "custom/other", "three"]);
  expect(JSON.stringify(box.requests.at(-1).body.messages)).not.toMatch(/functions\.|"hm"/);
});

test("a paused reply is continued, and cited blocks are joined", async () => {
  const search = { type: "server_tool_use", id: "s", name: "web_search", input: { query: "q" } };
  const script = [
    blocks("pause_turn", text("Looking."), search),
    blocks("end_turn", text("It is "), text("blue"), text(".")),
  ];
  const box = await sandbox({ protocol: "anthropic", script });
  box.server.isLenient = true;
  expect((await box.ask("hi")).stdout).toBe("Looking.\n\nIt is blue.\n");
  expect(box.requests[1].body.messages.at(-1)).toEqual({ role: "assistant", content: [text("Looking."), search] });
});

test.each([
  ["whole", /^whole\n$/],
  [refuse("tokens per minute: Limit 8000, Requested 9000", 413), /^half/],
])("Groq's own stop is asked again with a higher limit (%#)", async (second, shown) => {
  const box = await sandbox({ script: [{ text: "half", stop: "length", output: 2048 }, second] });
  const model = ["--model", "groq/m"];
  box.configure({ providers: { groq: { base_url: box.server.url } } });
  expect((await box.run(["ask", ...model, "hi"])).stdout).toMatch(shown);
  expect(box.requests.map(({ body }) => body.max_completion_tokens)).toEqual([undefined, 4096]);
});

test("a paused reply goes on in the container that it started in", async () => {
  const paused = events(
    { type: "content_block_start", index: 0, content_block: text("Running.") },
    { type: "message_delta", delta: { stop_reason: "pause_turn", container: { id: "container_1" } } },
    { type: "message_stop" },
  );
  const box = await sandbox({ protocol: "anthropic", script: [paused, blocks("pause_turn", text("Still."))] });
  box.server.isLenient = true;
  expect((await box.ask("hi")).stdout).toBe("Running.\n\nStill.\n\nok\n");
  expect(box.requests.map(({ body }) => body.container)).toEqual([undefined, "container_1", "container_1"]);
});

test.each([
  ["at a higher limit each time", {}, [undefined, 4096, 16_384]],
  ["at the limit that the config sets", { max_output_tokens: 900 }, [900, 900, 900]],
])("a call that Groq could not parse is asked for again %s", async (_, settings, limits) => {
  const error = { message: "Failed to parse tool call arguments as JSON", code: "tool_use_failed" };
  const box = await sandbox({ script: [events({ error }), { status: 400, body: { error } }, "whole"] });
  box.configure({ providers: { groq: { base_url: box.server.url, ...settings } } });
  expect(await box.ask("--model", "groq/m", "hi")).toMatchObject({ code: 0, stdout: "whole\n" });
  expect(box.requests.map(({ body }) => body.max_completion_tokens)).toEqual(limits);
});

const responsesCall = { type: "function_call", call_id: "c", name: "read_file", arguments: '{"path":"a.txt"}' };
const startedCall = [
  { type: "response.output_text.delta", delta: "I will look." },
  { type: "response.output_item.added", item: responsesCall },
];

test.each([
  ["chat", chunk("I will look.", "tool_calls")],
  ["chat", chunk("I will look.", "function_call")],
  ["anthropic", blocks("tool_use", text("I will look."))],
  ["responses", events(...startedCall, { type: "response.completed", response: { output: [] } })],
])("%s: a reply that announces a call and has none is asked for again (%#)", async (protocol, first) => {
  const box = await sandbox({ protocol, script: [first, "whole"] });
  expect(await box.ask("hi")).toMatchObject({
    code: 0,
    stdout: "whole\n",
    stderr: expect.stringContaining("sent no call"),
  });
  expect(box.read(box.logPath())).not.toContain("I will look");
});

test("a server that always loses the call fails the turn and names the likely cause", async () => {
  const box = await sandbox({ script: () => chunk("I will look.", "tool_calls") });
  expect(await box.ask("hi")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("tool parser") });
  expect(box.requests).toHaveLength(4);
});

test("with no tools on offer, a reply that announces a call is the answer", async () => {
  const box = await sandbox({ script: [chunk("Four", "tool_calls")] });
  expect(await box.ask("--no-tools", "hi")).toMatchObject({ code: 0, stdout: "Four\n" });
});

test("a call that only the final list of a Responses stream holds is run", async () => {
  const message = { type: "message", content: [{ type: "output_text", text: "I will look." }] };
  const reply = events(
    { type: "response.output_item.done", output_index: 0, item: message },
    { type: "response.completed", response: { output: [message, responsesCall] } },
  );
  const box = await sandbox({ protocol: "responses", files, script: [reply] });
  await box.ask("hi");
  expect(box.requests.at(-1).results).toEqual(["pelican"]);
});

test("ANTHROPIC_AUTH_TOKEN is sent as a bearer token, and is masked", async () => {
  const token = "made-up-Token-0123456789";
  const box = await sandbox({ files: { "a.txt": token }, script: [call(read.name, read.args)] });
  const env = { ANTHROPIC_AUTH_TOKEN: token, ANTHROPIC_BASE_URL: box.server.origin };
  await box.run(["ask", "--model", "anthropic", "hi"], { env });
  expect(box.requests[0].headers.authorization).toBe(`Bearer ${token}`);
  expect(box.requests[1].text).not.toContain(token);
});
