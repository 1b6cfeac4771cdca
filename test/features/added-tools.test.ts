import { expect, test } from "vitest";
import { call } from "../support/fake-server.js";
import { sandbox } from "../support/test-sandbox.js";

const extension = (name: string) =>
  `export default { tools: [{ name: "${name}", description: "d", parameters: { type: "object" }, run: () => "mine" }] };`;

test.each(["fetch_url", "process"])("an added tool replaces the built-in %s", async (name) => {
  const files = { "../agent/a.mjs": extension(name) };
  const box = await sandbox({ files, config: { extensions: ["a.mjs"] }, script: [call(name)] });
  await box.ask("-y", "go");
  expect(box.requests[1].last.text).toBe("mine");
  expect(box.requests[0].body.tools.filter((tool) => tool.function.name === name)).toHaveLength(1);
});

test("two added tools of one name are an error", async () => {
  const files = { "../agent/a.mjs": extension("process"), "../agent/b.mjs": extension("process") };
  const box = await sandbox({ files, config: { extensions: ["a.mjs", "b.mjs"] } });
  expect((await box.ask("go")).stderr).toContain("Two tools are named process");
  expect(box.requests).toHaveLength(0);
});
