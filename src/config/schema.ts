/** Every key of config.yaml, with its default. config.example.yaml is the same list for people. */

import * as v from "valibot";
import { isObject } from "../core/json.ts";
import { MODES } from "../core/mode.ts";
import { parseRule } from "../core/rule.ts";
import { THINKING_CHOICES } from "../core/thinking.ts";
import { agentSpec } from "./agent-spec.ts";
import {
  amount,
  choice,
  command,
  data,
  duration,
  either,
  filledText,
  flag,
  listOf,
  mapOf,
  offByDefault,
  onByDefault,
  orEmpty,
  seconds,
  section,
  text,
  variables,
  whole,
} from "./fields.ts";
import { mistakeIn } from "./rule-mistakes.ts";

const PROTOCOLS = ["chat", "responses", "anthropic"] as const;
export type ProtocolName = (typeof PROTOCOLS)[number];

const NAME = v.pipe(v.string(), v.regex(/^[\p{L}\p{N}_-]+$/u, "must be a name of letters, digits, _ and -."));

const price = section({ input: amount, cached: v.optional(amount), cache_write: v.optional(amount), output: amount });

const providerSettings = section({
  protocol: v.optional(choice(PROTOCOLS)),
  base_url: v.optional(filledText),
  api_key: v.optional(text),
  api_key_command: v.optional(command),
  headers: mapOf(text),
  body: data,
  context_tokens: v.optional(whole(256)),
  max_output_tokens: v.optional(whole(16)),
  prices: mapOf(price),
});

const provider = v.pipe(
  providerSettings,
  v.check(
    ({ api_key, api_key_command }) => !(api_key && api_key_command),
    "has both api_key and api_key_command. Take one of them out.",
  ),
);

const limits = section({
  max_steps: v.optional(whole(), 500),
  max_tokens: v.optional(whole()),
  max_tokens_per_day: v.optional(whole()),
  max_run_seconds: v.optional(seconds),
  request_timeout_seconds: v.optional(seconds, 600),
  lock_timeout_seconds: v.optional(seconds, 600),
  tool_output_bytes: v.optional(v.pipe(whole(256), v.maxValue(16 * 1024 * 1024, "must be at most 16777216.")), 32_768),
});

export const rule = v.pipe(
  text,
  v.check(
    (written) => parseRule(written) !== undefined,
    'must be an effect, a tool name or tool(pattern), such as "shell(git status*)".',
  ),
);
const forbiddingRule = v.pipe(
  rule,
  v.check(
    (written) => !mistakeIn(written),
    ({ input }) => mistakeIn(input) ?? "",
  ),
);
const forbiddingRules = v.optional(listOf(forbiddingRule), []);

const permissions = v.optional(
  section({ allow: v.optional(listOf(rule), []), ask: forbiddingRules, deny: forbiddingRules }),
  {},
);

const names = v.optional(listOf(filledText), []);
const sandboxLists = { read: names, write: names, env: names };

const mcpServer = v.pipe(
  section({
    command: v.optional(command),
    args: v.optional(listOf(text), []),
    env: variables,
    cwd: v.optional(filledText),
    tools: v.optional(listOf(filledText)),
    url: v.optional(filledText),
    headers: mapOf(text),
    startup_seconds: v.optional(seconds, 10),
    timeout_seconds: v.optional(seconds, 120),
  }),
  v.check((server) => (server.command === undefined) !== (server.url === undefined), "needs either command or url."),
);

const agents = section({
  max_agents: v.optional(whole(), 8),
  name_prefix: v.optional(v.pipe(text, v.regex(/^(\w[\w.-]{0,50})?$/, "must be letters, digits, _ and -."))),
  allowed_tools: v.optional(listOf(text)),
  shared_context: data,
  auto_spawn: v.optional(listOf(agentSpec), []),
  templates: mapOf(either(filledText, isObject, data)),
});

const heartbeat = v.pipe(
  section({
    every: v.optional(duration),
    cron: v.optional(filledText),
    timezone: v.optional(filledText),
    prompt: filledText,
    session: v.optional(filledText, "heartbeat"),
    memory: v.optional(filledText),
    folder: v.optional(filledText),
    precheck: v.optional(command),
    allow_actions: v.optional(flag, false),
  }),
  v.check(({ every, cron }) => (every === undefined) !== (cron === undefined), "needs either every or cron."),
  v.check(
    ({ every, timezone }) => !(every && timezone),
    "has a timezone, which only cron uses. Take it out, or use cron.",
  ),
);

const followups = section({ max_delay: v.optional(duration, "24h"), max_pending: v.optional(whole(), 10) });

/** What a project may set. Only its lists have defaults, because any other default would hide the general value. */
export const projectSchema = section({
  model: v.optional(text),
  thinking: v.optional(choice(THINKING_CHOICES)),
  system_prompt: v.optional(text),
  mode: v.optional(choice(MODES)),
  permissions,
  sandbox: v.optional(section({ ...sandboxLists, network: v.optional(flag), unix_sockets: v.optional(flag) }), {}),
  mcp_servers: mapOf(mcpServer, NAME),
});

/** YAML reads a bare ~ as no key at all, which arrives as "". */
const PROJECT_FOLDER = v.pipe(
  v.string(),
  v.regex(/^(~|\.\.?)?(\/|$)/, "must be a folder's path that starts with ~/, / or ./, such as ~/code/shop."),
);

/** `agent compact` uses these too when automatic compaction is off. */
export const COMPACTION_DEFAULTS = { trigger_tokens: 80_000, keep_tokens: 20_000 };

/** The whole file. */
export const configSchema = section(
  {
    model: v.optional(text),
    thinking: v.optional(choice(THINKING_CHOICES)),
    session: v.optional(filledText, "default"),
    system_prompt: v.optional(text, ""),
    prompt_caching: v.optional(flag, true),
    theme: v.optional(choice(["auto", "dark", "light"]), "auto"),
    notify: v.optional(flag, true),
    providers: mapOf(orEmpty(provider)),
    limits: v.optional(limits, {}),
    mode: v.optional(choice(MODES), "ask"),
    permissions,
    sandbox: v.optional(
      section({ ...sandboxLists, network: v.optional(flag, false), unix_sockets: v.optional(flag, false) }),
      {},
    ),
    compaction: onByDefault(
      section({
        trigger_tokens: v.optional(whole(), COMPACTION_DEFAULTS.trigger_tokens),
        keep_tokens: v.optional(whole(0), COMPACTION_DEFAULTS.keep_tokens),
      }),
    ),
    memory: onByDefault(
      section({ blocks: mapOf(orEmpty(section({ limit: v.optional(whole()), description: v.optional(text) })), NAME) }),
    ),
    skills: v.optional(listOf(filledText), []),
    extensions: v.optional(listOf(filledText), []),
    mcp_servers: mapOf(mcpServer, NAME),
    projects: mapOf(orEmpty(projectSchema), PROJECT_FOLDER, true),
    agents: offByDefault(agents),
    heartbeat: offByDefault(heartbeat),
    followups: offByDefault(followups),
    delivery: v.optional(section({ command: v.optional(command), webhook: v.optional(filledText) }), {}),
  },
  { onIfBare: ["agents", "followups"], misplaced: new Map([["api_key", "It belongs under providers.NAME."]]) },
);

export type Config = v.InferOutput<typeof configSchema>;
export type Price = v.InferOutput<typeof price>;
export type McpServerConfig = v.InferOutput<typeof mcpServer>;
export type AgentsConfig = v.InferOutput<typeof agents>;
export type HeartbeatConfig = v.InferOutput<typeof heartbeat>;
export type FollowupsConfig = v.InferOutput<typeof followups>;
