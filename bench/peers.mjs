// The agents that we measure against. PEERS names a folder with pi and Codex in node_modules/, and
// Node 24 and aichat in conda/.
import { existsSync } from "node:fs";
import { join } from "node:path";

const folder = process.env.PEERS;

function configure(box, window) {
  const { url } = box.server;
  const models = {
    providers: {
      fake: { baseUrl: url, api: "openai-completions", apiKey: "x", models: [{ id: "m", contextWindow: window }] },
    },
  };
  box.write("../home/.pi/agent/models.json", JSON.stringify(models));
  box.write(
    "../home/.config/aichat/config.yaml",
    JSON.stringify({
      model: "fake:m",
      clients: [{ type: "openai-compatible", name: "fake", api_base: url, models: [{ name: "m" }] }],
    }),
  );
  box.write(
    "../home/.codex/config.toml",
    `model = "m"
model_provider = "fake"
${window ? `model_context_window = ${window}` : ""}
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
check_for_update_on_startup = false
analytics = { enabled = false }
feedback = { enabled = false }
features = { plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false }
model_providers.fake = { name = "fake", base_url = "${url}", wire_api = "responses" }
`,
  );
}

/** For each installed peer, how to run a one-shot against this sandbox's server. `window` tells pi and Codex its size. */
export function peersFor(box, { prompt = "hello", window } = {}) {
  if (!folder) return {};
  configure(box, window);
  const env = {
    PATH: `${join(folder, "conda/bin")}:${box.env.PATH}`,
    PI_OFFLINE: "1",
    PI_SKIP_VERSION_CHECK: "1",
    PI_TELEMETRY: "0",
  };
  const commands = {
    pi: [join(folder, "node_modules/.bin/pi"), "--model", "fake/m", "-p", prompt],
    Codex: [join(folder, "node_modules/.bin/codex"), "exec", "--skip-git-repo-check", prompt],
    aichat: [join(folder, "conda/bin/aichat"), prompt],
  };
  return Object.fromEntries(
    Object.entries(commands).flatMap(([name, command]) => (existsSync(command[0]) ? [[name, { command, env }]] : [])),
  );
}

/** A call that runs a command, for whichever agent sent the request. */
export function shellCallFor({ tools }, command) {
  const names = tools.map((tool) => tool.name ?? tool.function?.name);
  if (names.includes("exec_command"))
    return { name: "exec_command", args: { cmd: command, login: false, yield_time_ms: 30_000 } };
  return { name: names.includes("bash") ? "bash" : "shell", args: { command } };
}
