/** `agent doctor`: tries each thing that a turn depends on, and says what is wrong. It asks no model anything. */

import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DEMO, type Endpoint, findEndpoint, modelId, NoKey } from "../config/endpoint.ts";
import { messageOf } from "../core/errors.ts";
import { count } from "../core/format.ts";
import { diagnosisOf } from "../core/provider-error.ts";
import { suggest } from "../core/spelling.ts";
import { newId } from "../core/text.ts";
import { loadExtension } from "../features/extensions/feature.ts";
import { mcpServers } from "../features/mcp/feature.ts";
import { confinerOf } from "../features/processes/confinement/per-turn.ts";
import { checkDelivery, checkHeartbeat } from "../features/schedule/checks.ts";
import { deliveryTasks } from "../features/schedule/delivery.ts";
import { agentsConfig } from "../features/sub-agents/gate.ts";
import { checkTemplate } from "../features/sub-agents/templates.ts";
import { storeFile } from "../store/files.ts";
import { configPath } from "../store/paths.ts";
import { fetchKey } from "../turn/ask-server.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { configFlags } from "../turn/setup.ts";
import { checkConfig } from "./check-config.ts";
import { serverModels } from "./models.ts";

interface Finding {
  check: string;
  ok: boolean;
  detail: string;
  /** It is no fault, but the person should know of it. */
  isWarning?: true;
}

type News = string | { warning: string };

/** Runs one check, and tells whether it passed. What `run` returns is the news, and what it throws is the fault. */
type Check = (name: string, run: () => News | Promise<News>) => Promise<boolean>;

/** The findings of a group of checks, in the order in which they ran. */
async function findingsOf(checks: (check: Check) => Promise<unknown>): Promise<Finding[]> {
  const findings: Finding[] = [];
  await checks(async (name, run) => {
    try {
      const news = await run();
      const told = typeof news === "string" ? { detail: news } : { detail: news.warning, isWarning: true as const };
      findings.push({ check: name, ok: true, ...told });
      return true;
    } catch (error) {
      findings.push({ check: name, ok: false, detail: messageOf(error) });
      return false;
    }
  });
  return findings;
}

/** A check that depends on one that failed is not run. */
export async function runDoctor(caller: Caller): Promise<Report<Finding[]>> {
  const { runtime, options } = caller;
  const { configFile, state } = runtime.paths;
  const findings = await findingsOf((check) =>
    check("config", async () => {
      await runtime.loadConfig(configFlags(options));
      return existsSync(configFile) ? configFile : `${configFile} does not exist, so the defaults apply`;
    }),
  );
  if (findings.every(({ ok }) => ok)) {
    const run = (group: typeof checkTools): Promise<Finding[]> => findingsOf((check) => group(caller, check));
    // One waits for the sandbox and the other for the server, so they run side by side.
    const general = (await Promise.all([run(checkTools), run(checkModel)])).flat();
    const additions = await run(checkAdditions);
    // A broken addition also keeps the tools from loading. Its own line says it best.
    const isRepeated = ({ ok, detail }: Finding): boolean => !ok && additions.some((each) => each.detail === detail);
    findings.push(...general.filter((finding) => !isRepeated(finding)), ...additions);
  }
  findings.push(...(await findingsOf((check) => check("state", () => checkState(state)))));

  const line = ({ check, ok, detail, isWarning }: Finding): string =>
    `${isWarning ? "warn " : ok ? "ok   " : "FAULT"} ${check}: ${detail.replaceAll("\n", "\n      ")}`;
  return { data: findings, text: findings.map(line).join("\n"), isFault: findings.some(({ ok }) => !ok) };
}

async function checkTools(caller: Caller, check: Check): Promise<void> {
  const checked = checkConfig(caller);
  const isLoaded = await check("tools and rules", () => checked.then(() => "the tools load, and the rules are valid"));
  await check("sandbox", async () =>
    isLoaded ? checkSandbox(await checked) : { warning: "it is not checked until the tools and rules load" },
  );
}

async function checkModel(caller: Caller, check: Check): Promise<void> {
  const { runtime, options } = caller;
  const loaded = await runtime.loadConfig(configFlags(options));
  let asked: ReturnType<typeof serverModels> | undefined;
  const listing = (): ReturnType<typeof serverModels> => (asked ??= serverModels(caller));
  let endpoint: Endpoint;
  try {
    endpoint = findEndpoint(loaded, runtime.env);
  } catch (error) {
    return void (await check(error instanceof NoKey ? "key" : "provider", () => Promise.reject(error)));
  }
  const hasKey = await check("key", async () => {
    await fetchKey(endpoint, caller.front.signal);
    await listing().catch((error) => (diagnosisOf(error)?.errorClass === "auth" ? Promise.reject(error) : undefined));
    const { apiKey, keyCommand, keySource, provider } = endpoint;
    if (keyCommand) return `printed by ${keySource}`;
    return apiKey ? `set in ${keySource}` : `none is set for ${provider}`;
  });
  const isUp =
    hasKey &&
    (await check("server", async () => {
      const { endpoint, models } = await listing();
      return endpoint.provider === DEMO
        ? "the demo needs none"
        : `${endpoint.baseUrl} lists ${count(models.length, "model")}`;
    }));
  if (!isUp) return;
  await check("model", async () => {
    const { endpoint, models } = await listing();
    const ids = models.map(({ id }) => id);
    const wanted = modelId(endpoint);
    // A server may list "name" as "name:latest", or with a date at its end.
    const listed = ids.find((id) => !endpoint.model || id === wanted || id.replace(/(:latest|-\d{8})$/, "") === wanted);
    if (!listed) throw new Error(`${wanted} is not listed. ${suggest(wanted, ids) || "Load a model on the server."}`);
    return `${listed} is listed`;
  });
}

/** Starts the sandbox that auto mode would use here. A missing one is a fault only if the configured mode needs it. */
async function checkSandbox({ setup, policy }: Awaited<ReturnType<typeof checkConfig>>): Promise<News> {
  const { mode } = setup.config;
  const confiner = await confinerOf(setup.runtime);
  const prepared = await confiner.prepare({ ...setup, mode: () => (mode === "read" ? mode : "auto") }, policy);
  if (!("fault" in prepared)) return "it starts here, and a test shows that it confines commands";
  const detail = `${prepared.fault} ${prepared.remedy}`;
  if (mode !== "ask") throw new Error(detail);
  return { warning: `there is none, so commands would ask in auto mode too. ${detail}` };
}

function checkState(state: string): News {
  const probe = join(state, `probe-${newId()}`);
  storeFile(probe, "probe");
  rmSync(probe);
  const sessions = join(state, "sessions");
  const isOpen = (folder: string): boolean => ((statSync(folder, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0;
  return isOpen(state) && isOpen(sessions)
    ? { warning: `${state} is writable, but other users can look into it (chmod 700 ${state})` }
    : `${state} is writable`;
}

/** Checks what the config adds: templates, the heartbeat, delivery, extensions and MCP servers. */
async function checkAdditions({ runtime }: Caller, check: Check): Promise<void> {
  const loaded = await runtime.loadConfig();
  const { config } = loaded;
  const { heartbeat, delivery, agents } = config;
  for (const name of agents ? Object.keys(agents.templates) : []) {
    await check(`template ${name}`, () =>
      checkTemplate(agentsConfig(config), name, runtime.paths).then(() => "it can be read"),
    );
  }
  if (heartbeat) await check("heartbeat", () => checkHeartbeat(runtime, heartbeat));
  if (Object.keys(delivery).length) {
    await check("delivery", () => {
      const { length } = deliveryTasks(runtime).filter(({ dueAt }) => dueAt > Date.now());
      if (length)
        throw new Error(
          `${count(length, "item")} could not be delivered so far. agent watch --once tries again, and says why.`,
        );
      return checkDelivery(runtime, delivery);
    });
  }
  // Reading a path throws if it names a variable that is not set, so it is read inside the check.
  for (const index of config.extensions.keys()) {
    await check("extension", async () => {
      const path = configPath(config.extensions[index] ?? "", runtime.paths);
      return `${path} loads, with ${count((await loadExtension(path)).tools?.length ?? 0, "tool")}`;
    });
  }
  for (const { name, tools, fault } of await mcpServers(runtime, loaded, true)) {
    await check(`MCP server ${name}`, () =>
      fault ? Promise.reject(new Error(fault)) : `offers ${count(tools.length, "tool")}`,
    );
  }
}
