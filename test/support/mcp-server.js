// A small MCP server over stdio. It reads what to do from the JSON file that is its argument, and logs beside that file.
import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const file = process.argv[2];
const { tools, instructions, isModern, result } = JSON.parse(readFileSync(file, "utf8"));
const log = (line) => appendFileSync(`${file}.log`, `${line}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const capabilities = { tools: { listChanged: !isModern } };
const cache = isModern && { ttlMs: 0, cacheScope: "private" };

const methods = {
  ...(isModern
    ? { "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities, ...cache }) }
    : {
        initialize: ({ protocolVersion }) => ({
          protocolVersion,
          capabilities,
          instructions,
          serverInfo: { name: "s", version: "1" },
        }),
      }),
  "tools/list": () => ({ tools, ...cache }),
  "tools/call"({ name, arguments: args }) {
    log(name);
    if (name === "crash") process.exit(1);
    if (name === "grow") {
      tools.push({ name: "grown", inputSchema: { type: "object" } });
      send({ method: "notifications/tools/list_changed" });
    }
    return result ?? { content: [{ type: "text", text: `${name} ${JSON.stringify(args)}` }] };
  },
};

log("start");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  if (methods[method])
    send({ id, result: { ...methods[method](params), ...(isModern && { resultType: "complete" }) } });
  else send({ id, error: { code: -32601, message: "Method not found" } });
}
setTimeout(() => log("tidied"), 200);
