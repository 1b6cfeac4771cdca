// The SDK's own client on the built command. Every line that the command prints must be valid under the protocol's schema.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { Validator } from "@cfworker/json-schema";
import { expect, onTestFinished } from "vitest";
import { parseLines, ROOT } from "../support/sandbox.js";

const { $defs } = JSON.parse(
  readFileSync(join(ROOT, "node_modules/@agentclientprotocol/sdk/schema/v1/schema.json"), "utf8"),
);
const validators = new Map();

function faultsOf(message, methods) {
  const method = message.method ?? methods.get(message.id);
  const isRight = (name) => $defs[name]["x-method"] === method && name.endsWith("Response") === !message.method;
  const name = message.error ? "Error" : Object.keys($defs).find(isRight);
  if (!validators.has(name)) validators.set(name, new Validator({ $defs, $ref: `#/$defs/${name}` }, "2020-12"));
  const { valid } = validators.get(name).validate(message.error ?? message.params ?? message.result);
  return valid && message.jsonrpc === "2.0" ? [] : `not a valid ${name}: ${JSON.stringify(message)}`;
}

/** `answer` gives the id of the option that the person picks in an approval. */
export async function openEditor(box, { answer = () => "once", args = [], env } = {}) {
  const run = box.start(["acp", ...args], { input: true, env, cwd: box.root });
  const [updates, questions, methods] = [[], [], new Map()];
  const input = new ReadableStream({
    start: (controller) => void run.child.stdout.on("data", (text) => controller.enqueue(Buffer.from(text))),
  });
  const wire = ndJsonStream(Writable.toWeb(run.child.stdin), input);
  const writer = wire.writable.getWriter();
  const writable = new WritableStream({
    write(message) {
      if (message.method) methods.set(message.id, message.method);
      return writer.write(message);
    },
  });
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      questions.push(params);
      return { outcome: { outcome: "selected", optionId: await answer(params) } };
    })
    .connect({ readable: wire.readable, writable });
  onTestFinished(() => expect(parseLines(run.stdout).flatMap((message) => faultsOf(message, methods))).toEqual([]));
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    run,
    agent,
    questions,
    updates,
    of,
    hello: await agent.request("initialize", { protocolVersion: 2, clientCapabilities: { auth: { terminal: true } } }),
    text: (kind = "agent_message_chunk") =>
      of(kind)
        .map(({ content }) => content.text)
        .join(""),
    start: async (more) => (await agent.request("session/new", { cwd: box.work, mcpServers: [], ...more })).sessionId,
    prompt: async (sessionId, text, ...more) =>
      (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] })).stopReason,
  };
}
