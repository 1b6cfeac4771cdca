import { execFileSync } from "node:child_process";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/fake-server.js";
import { KEY, parseLines, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";
import { sse } from "../support/wire.js";

const half = sse({ choices: [{ delta: { content: "Half" } }] });

test.each([
  ["an overload", { status: 529, body: { error: { type: "overloaded_error" } }, headers: { "retry-after-ms": "1" } }],
  ["a stream that stops", { raw: (response) => response.end(half) }],
  ["a reset mid-stream", { raw: (response) => response.write(half, () => response.destroy()) }],
  ["a damaged event", { raw: (response) => response.end(`${half}data: {"cho\n\ndata: [DONE]\n\n`) }],
])("%s is retried, with no doubled text", async (_, fault) => {
  const box = await sandbox({ script: [fault, "Whole"] });
  expect(await box.ask("hi")).toMatchObject({ code: 0, stdout: "Whole\n", stderr: expect.stringContaining("retry 1") });
  expect(box.read(box.logPath())).not.toContain("Half");
});

test("a kept-alive socket that was closed goes unnoticed", async () => {
  const box = await sandbox({ script: [call("search_files"), { raw: (response) => response.destroy() }] });
  const { code, stderr } = await box.ask("hi");
  expect(code).toBe(0);
  expect(stderr).not.toContain("retry");
});

function endlessLine(response) {
  const block = "x".repeat(2 ** 20);
  const pump = () => response.write(block, (error) => error || pump());
  response.write("data: ", pump);
}

test.each([
  [/1440m|24h/, { status: 429, body: {}, headers: { "retry-after": "86400" } }],
  [/quota is used up/, { status: 429, body: { error: { type: "insufficient_quota" } } }],
  [/Check AGENT_API_KEY/, { status: 401, body: {} }],
  [/redirects to/, { status: 307, body: {}, headers: { location: "/elsewhere" } }],
  [/request_timeout_seconds/, { raw: (response) => response.write(half) }],
  [/instead of an event stream/, { raw: (response) => response.end("<html>Sign in</html>") }],
  [/line of over 16 MB/, { raw: endlessLine }],
])("fails at once with %s, and the next turn works", async (message, fault) => {
  const box = await sandbox({ script: [fault], config: { limits: { request_timeout_seconds: 2 } } });
  expect(await box.ask("hi")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
  expect(box.requests).toHaveLength(1);
  expect((await box.ask("again")).code).toBe(0);
});

test("Ctrl-C ends a wait, and keeps the text of a stopped reply", async () => {
  const box = await sandbox({
    script: [{ status: 429, body: {}, headers: { "retry-after": "55" } }, { raw: (response) => response.write(half) }],
  });
  for (const sign of ["retry 1", "Half"]) {
    const run = box.start(["ask", "--json", "hi"]);
    await until(() => run.stdout.includes(sign));
    run.child.kill("SIGINT");
    expect((await run.done).code).toBe(130);
  }
  expect(box.entries().at(-1)).toMatchObject({ text: "Half", phase: "commentary" });
});

test("reasoning that the server refuses is dropped once and for all", async () => {
  const bound = { status: 400, body: { error: { message: "The block is bound to a different conversation." } } };
  const box = await sandbox({ protocol: "anthropic", script: [{ text: "one", reasoning: "signed" }, bound] });
  for (const prompt of ["a", "b", "c"]) expect((await box.ask(prompt)).code).toBe(0);
  expect(box.requests.slice(1).map(({ messages }) => messages[1].reasoning)).toEqual(["signed", undefined, undefined]);
});

test("a model that cannot think is asked again without", async () => {
  const box = await sandbox({ script: [{ status: 400, body: { error: '"m" does not support thinking' } }] });
  expect(await box.ask("-t", "high", "hi")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("thinking level"),
  });
});

function certify(box, name) {
  const args = `req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=model.test -addext subjectAltName=${name}`;
  execFileSync("openssl", args.split(" "), { cwd: box.work, stdio: "ignore", env: box.env });
  return { key: box.read("k.pem"), cert: box.read("c.pem") };
}

async function listening(server) {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  return server.address().port;
}

test("HTTPS_PROXY and a private CA work, a TLS fault names its remedy, and loopback is never proxied", async () => {
  const box = await sandbox();
  const certificate = certify(box, "DNS:model.test");
  const answer = (_, response) => response.end(`${half}data: [DONE]\n\n`);
  const securePort = await listening(createTlsServer(certificate, answer));
  const tunnels = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(securePort, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  const address = `127.0.0.1:${await listening(proxy)}`;
  const ask = (env) => box.run(["ask", "hi"], { env: { HTTPS_PROXY: address, HTTP_PROXY: address, ...env } });
  expect((await ask()).stdout).toBe("ok\n");
  expect(tunnels).toEqual([]);
  const AGENT_BASE_URL = "https://model.test/v1";
  expect((await ask({ AGENT_BASE_URL })).stderr).toContain("NODE_EXTRA_CA_CERTS");
  expect((await ask({ AGENT_BASE_URL, NODE_EXTRA_CA_CERTS: box.path("c.pem") })).stdout).toBe("Half\n");
  expect(tunnels.at(-1)).toBe("model.test:443");
});

test("a whole reply counts although its socket stays open, and a key streamed in pieces is masked", async () => {
  const events = [KEY.slice(0, 5), KEY.slice(5), " yes"].map((content) => sse({ choices: [{ delta: { content } }] }));
  const box = await sandbox({ script: [{ raw: (response) => response.write(`${events.join("")}data: [DONE]\n\n`) }] });
  const printed = parseLines((await box.ask("--json", "hi")).stdout);
  expect(
    printed
      .filter(({ type }) => type === "text_delta")
      .map(({ text }) => text)
      .join(""),
  ).toBe("[redacted] yes");
  expect(printed.at(-1).status).toBe("completed");
});

test.each([
  ["uses that socket", false, 1],
  ["opens another if the server closed it", true, 2],
])("the chat connects at the first character of a message, sends nothing, and %s", async (_, closes, total) => {
  const box = await sandbox();
  const sockets = [];
  const server = createTlsServer(certify(box, "IP:127.0.0.1"), (_, response) =>
    response.end(`${half}data: [DONE]\n\n`),
  );
  server.on("secureConnection", (socket) => sockets.push(socket));
  const env = {
    AGENT_BASE_URL: `https://127.0.0.1:${await listening(server)}/v1`,
    NODE_EXTRA_CA_CERTS: box.path("c.pem"),
  };
  const terminal = openTerminal(box, [], { env });
  await terminal.sees("Ask anything");
  expect(sockets).toHaveLength(0);
  await terminal.type("h");
  await until(() => sockets.length);
  expect(sockets[0].bytesRead).toBe(0);
  if (closes) sockets[0].destroy();
  await terminal.type("i", "\r");
  await terminal.sees("Half");
  expect(sockets).toHaveLength(total);
  expect(terminal.text()).not.toContain("retry");
});
