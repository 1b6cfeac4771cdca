import { expect, test } from "vitest";
import { BUILT_IN_PROVIDERS } from "../../src/config/built-in-providers.ts";
import { priced } from "../../src/config/cost.ts";
import { knownModel } from "../../src/config/known-models.ts";
import { KEY } from "../support/sandbox.js";
import { openTerminal } from "../support/terminal.js";
import { sandbox } from "../support/test-sandbox.js";

const { model: CLAUDE } = BUILT_IN_PROVIDERS.anthropic;
const claude = { builtIn: "anthropic", model: CLAUDE, prices: {} };

async function asAnthropic(model, own = {}, settings = {}) {
  const box = await sandbox({ env: { AGENT_MODEL: `anthropic/${model}` }, ...settings });
  box.configure({ providers: { anthropic: { base_url: box.server.url, api_key: KEY, ...own } } });
  return box;
}

test.each(Object.entries(BUILT_IN_PROVIDERS).filter(([, { model }]) => model))(
  "the default model of %s is known",
  (builtIn, { model }) => {
    const known = knownModel({ builtIn, model });
    expect(known.window).toBeGreaterThan(100_000);
    expect(known.prices[0].output).toBeGreaterThan(0);
  },
);

test("only a provider's exact id is known", () => {
  expect(knownModel({ model: CLAUDE })).toBeUndefined();
  expect(knownModel({ builtIn: "openai", model: CLAUDE })).toBeUndefined();
  expect(knownModel({ builtIn: "anthropic", model: "claude" })).toBeUndefined();
});

test("cache writes cost 1.25 times the input, by the list and by the config", () => {
  const usage = { input: 1e5, cached: 0, cacheWrite: 1e5, output: 0 };
  expect(priced(usage, claude).cost).toBeCloseTo(knownModel(claude).prices[0].input * 0.125);
  const own = priced(usage, { ...claude, prices: { [CLAUDE]: { input: 40, output: 1 } } });
  expect(own).toEqual({ ...usage, cost: 5 });
});

const anthropicUsage = {
  input_tokens: 1000,
  cache_read_input_tokens: 2000,
  cache_creation_input_tokens: 4000,
  output_tokens: 100,
};
const details = { cached_tokens: 2000, cache_write_tokens: 4000 };

test.each([
  ["anthropic", { content: [{ type: "text", text: "ok" }], usage: anthropicUsage }],
  [
    "chat",
    {
      choices: [{ message: { content: "ok" } }],
      usage: { prompt_tokens: 7000, prompt_tokens_details: details, completion_tokens: 100 },
    },
  ],
  [
    "responses",
    {
      output: [{ type: "message", content: [{ text: "ok" }] }],
      usage: { input_tokens: 7000, input_tokens_details: details, output_tokens: 100 },
    },
  ],
])("%s: the cache writes that a server reports are billed at their own price", async (protocol, reply) => {
  const prices = { m: { input: 10, cached: 1, cache_write: 20, output: 50 } };
  const script = [{ raw: (response) => response.end(JSON.stringify(reply)) }];
  const box = await sandbox({ protocol, script, config: { providers: { custom: { prices } } } });
  await box.ask("hello");
  const [{ cost }] = await box.json("usage");
  expect(cost).toBeCloseTo((1000 * 10 + 2000 * 1 + 4000 * 20 + 100 * 50) / 1e6, 6);
});

test("a long request has the higher rate, and the server's own cost wins", () => {
  const gpt = { builtIn: "openai", model: BUILT_IN_PROVIDERS.openai.model, prices: {} };
  const usage = { input: 1e6, cached: 0, output: 0 };
  expect(priced(usage, gpt).cost).toBe(knownModel(gpt).prices[1].input);
  expect(priced({ ...usage, cost: 7 }, gpt)).toEqual({ ...usage, cost: 7 });
});

test("usage shows money with no set-up, marked as the list price", async () => {
  const box = await asAnthropic(CLAUDE);
  await box.ask("hello");
  expect((await box.run(["usage"])).stdout).toMatch(/\$0\.\d+\*\n\* At the list price/);
  await box.ask("--model", "anthropic/my-own", "hello");
  const [, unknown] = await box.json("usage");
  expect(unknown.model).toBe("anthropic/my-own");
  expect(unknown.cost).toBeUndefined();
});

test("a server's own window wins in the list of models", async () => {
  const box = await asAnthropic(CLAUDE, {}, { models: [{ id: CLAUDE, max_input_tokens: 5000 }] });
  expect(await box.json("models")).toMatchObject([{ window: 5000, seesImages: true }]);
});

test("the status line shows the share of a known window", async () => {
  const box = await asAnthropic(CLAUDE, {}, { script: [{ text: "Done.", input: knownModel(claude).window / 20 }] });
  const terminal = openTerminal(box, ["chat"], { columns: 140 });
  await terminal.sees(CLAUDE);
  await terminal.type("hello", "\r");
  await terminal.sees(/\b5%/);
});

test("usage of all zeros is estimated, so the daily limit holds, and the demo stays free", async () => {
  const box = await sandbox({
    config: { limits: { max_tokens_per_day: 50 } },
    script: () => ({ text: "ok", input: 0, output: 0 }),
  });
  await box.ask("--model", "demo", "hello");
  expect((await box.ask("hello")).code).toBe(0);
  expect((await box.ask("again")).stderr).toContain("max_tokens_per_day");
});
