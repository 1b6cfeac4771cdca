// Plays the story of docs/day-of-coding.md on a pseudo-terminal, and holds the guide's screens against the real ones.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { deferred } from "../../src/core/abort.ts";
import { hasBubblewrap } from "../support/bubblewrap.js";
import { call } from "../support/fake-server.js";
import { ROOT, until } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

/** In this form, keys that a busy machine delivers in one read are not taken for a paste. */
const ENTER = "\x1b[13u";
/** Other tests listen on 127.0.0.1, so none can take the dev server's port here while it is free. */
const HOST = "127.0.0.19";

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const shopFiles = (port) => ({
  "AGENTS.md": "Run `node test.js` after each change.\n",
  "routes.js": 'module.exports = {\n  "/": () => ({ shop: "open" }),\n};\n',
  "test.js": `for (const [path, route] of Object.entries(require("./routes"))) console.log(route() ? "ok" : "FAILED", path);`,
  "server.js": `require("http")
    .createServer(({ url }, response) => response.end(JSON.stringify(require("./routes")[url]())))
    .listen(${port}, "${HOST}", () => console.log("Listening"));`,
  "get.js": `fetch("http://${HOST}:${port}" + process.argv[2])
    .then((response) => response.text(), (error) => "Cannot connect: " + error.cause.code)
    .then(console.log);`,
});

/** The lines of the guide's screens. A lone ellipsis stands for lines that the guide leaves out. */
const linesOfGuideScreens = () =>
  [...readFileSync(join(ROOT, "docs/day-of-coding.md"), "utf8").matchAll(/```text\n(.*?)```/gs)]
    .flatMap(([, screen]) => screen.split("\n"))
    .filter((line) => !/^\s*…?$/.test(line));

/** Takes out what differs between runs: the session's name, version, sizes, uptime, spinner and wrapping. */
const steady = (text) =>
  text.replace(/(?<=shop-)\w{6}|(?<=turnlog )\S+|\S+(?= tokens)|(?<="seconds":)\d+|[⠀-⣿]|\s/g, "");

/** Opens the chat, with the things that a person does in it. */
async function openChat(box) {
  const terminal = openTerminal(box, [], { columns: 100, rows: 30 });
  await terminal.sees("Ask anything");
  const isIdle = () => terminal.text().split("\n").slice(-4).join().includes("Ask anything");
  async function finishesWith(wanted) {
    await terminal.sees(wanted);
    await until(isIdle, terminal.text);
  }
  return {
    ...terminal,
    finishesWith,
    async say(line, wanted) {
      await terminal.type(line, ENTER);
      await finishesWith(wanted);
    },
    /** Gives the screen with the question, which takes no answer in its first 400 ms. */
    async choose(label) {
      await terminal.sees(label);
      await sleep(600);
      const screen = terminal.text();
      await terminal.type(screen.match(`(\\d)\\. ${label}`)[1], ENTER);
      return screen;
    },
  };
}

test.skipIf(!hasBubblewrap)("a day of coding goes as the guide shows it", { timeout: 240_000 }, async () => {
  const base = await sandbox({ env: { AGENT_MODEL: "custom/scripted" } });
  const box = { ...base, work: join(base.env.HOME, "code/shop") };
  const inShop = (name) => join(box.work, name);
  const agent = (...args) => box.run(args, { cwd: box.work });
  const replies = (...script) => box.server.script.push(...script);
  for (const [name, text] of Object.entries(shopFiles(await freePort()))) box.write(inShop(name), text);
  for (const line of ["init -qb main", "add -A", "-c user.name=A -c user.email=a@example.test commit -qm shop"])
    execFileSync("git", line.split(" "), { cwd: box.work, env: box.env });
  const edit = (old, replacement) => call("edit_file", { path: "routes.js", old, new: replacement });
  const shell = (command, more) => call("shell", { command, ...more });
  const screens = [];

  // The first question, which goes with AGENTS.md.
  const chat = await openChat(box);
  await chat.sees("explain this folder");
  screens.push(chat.text());
  replies(call("read_file", { path: "routes.js" }), "They are in routes.js, which maps each path to a function.");
  await chat.say("Where are the routes?", "maps each path");
  expect(box.requests[0].body.messages[0].content).toContain("after each change");

  // The first approval, and auto mode.
  replies(
    edit("};", '  "/health": () => ({ ok: true }),\n};'),
    shell("node test.js"),
    "I added /health, and the tests pass.",
  );
  await chat.type("Add a /health route.", ENTER);
  screens.push(await chat.choose("Yes, and auto mode"));
  await chat.finishesWith("the tests pass");

  // Steering, from the chat and from another terminal.
  const slowReply = deferred();
  const asked = box.requests.length;
  replies(
    () => slowReply.promise,
    edit("uptime: process.uptime()", "seconds: Math.floor(process.uptime())"),
    "The route reports whole seconds.",
  );
  await chat.type("Report the uptime too.", ENTER);
  await until(() => box.requests.length > asked);
  await chat.type("Round it down.", ENTER);
  await chat.sees("steering: Round it down.");
  screens.push(chat.text());
  const isPosted = (path) => /steering\..*\/\d/.test(path);
  await until(() => readdirSync(join(box.home, "sessions"), { recursive: true }).some(isPosted));
  expect(await agent("steer", "Call the field seconds.")).toMatchObject({ code: 0, stdout: "" });
  slowReply.resolve(edit("ok: true", "ok: true, uptime: process.uptime()"));
  await chat.finishesWith("reports whole seconds");
  expect(box.requests.at(-1).text).toMatch(/Round it down.*Call the field seconds/s);

  // A dev server, first in the sandbox and then outside it.
  const started = () => box.requests.at(-1).results.findLast((text) => text.startsWith("id: "));
  const onceListening = (reply) => async () => {
    await until(() => box.read(/Output: (\S+)/.exec(started())[1]).includes("Listening"));
    return reply;
  };
  replies(
    shell("node server.js", { background: true }),
    onceListening(shell("node get.js /health")),
    "The server runs, and /health answers.",
  );
  await chat.say("Start the dev server and try the route.", "/health answers");
  screens.push(chat.text());
  await chat.say("!node get.js /health", "ECONNREFUSED");
  replies(
    () => call("process", { action: "stop", id: /id: (\w+)/.exec(started())[1] }),
    shell("node server.js", { background: true, unsandboxed: true }),
    onceListening("You can open it in your browser."),
  );
  await chat.type("Restart the server outside the sandbox.", ENTER);
  screens.push(await chat.choose("Yes, once"));
  await chat.finishesWith("in your browser");
  await chat.say("!node get.js /health", /ECONNREFUSED.*"seconds":/s);
  await chat.say("/processes", /was stopped: node server.js\n.* is running/);

  // Review, undo and redo.
  await chat.say("/diff", /› \/diff.*Math\.floor/s);
  replies(shell("sed -i s/health/status/ routes.js"), "The route is called /status.");
  await chat.say("Rename it to /status.", "is called /status");
  await chat.say("/undo", /› \/undo.*routes\.js/s);
  expect(box.read(inShop("routes.js"))).toContain("/health");
  await chat.say("/redo", /› \/redo.*routes\.js/s);
  expect(box.read(inShop("routes.js"))).toContain("/status");
  screens.push(chat.text());

  // The evening, and the next morning.
  await chat.type("\x04");
  expect(await chat.exited).toBe(0);
  const get = () => execFileSync(process.execPath, ["get.js", "/"], { cwd: box.work, env: box.env, encoding: "utf8" });
  await until(() => get().includes("ECONNREFUSED"));
  const nextDay = await openChat(box);
  await nextDay.sees("is called /status");
  await nextDay.sees("auto mode");
  screens.push(nextDay.text());
  await nextDay.say("/new", "Made a fresh start");
  await nextDay.type("/resume", ENTER);
  await nextDay.sees(/Where are the routes\?.*closed/);
  screens.push(nextDay.text());

  const seen = steady(screens.join("\n")).replaceAll(steady(box.env.HOME), "~");
  const shown = linesOfGuideScreens();
  expect(shown.length).toBeGreaterThan(50);
  expect(shown.filter((line) => !seen.includes(steady(line)))).toEqual([]);
});
