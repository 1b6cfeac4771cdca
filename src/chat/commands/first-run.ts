/** The set-up that a chat with no model opens on. Nothing is saved until the choice has been checked. */
import { writeConfigValues } from "../../commands/save-config.ts";
import { BUILT_IN_PROVIDERS } from "../../config/built-in-providers.ts";
import { DEMO, findEndpoint } from "../../config/endpoint.ts";
import { loadConfig } from "../../config/load.ts";
import { messageOf } from "../../core/errors.ts";
import type { JsonObject } from "../../core/json.ts";
import { redact } from "../../core/secrets.ts";
import { listModels } from "../../providers/models.ts";
import type { Chat } from "../chat.ts";
import { askLine, pick, pickName, waitFor } from "../dialogs/dialogs.ts";
import { refreshStatus } from "../status.ts";
import { printNotice } from "../transcript/print.ts";

interface ProviderChoice {
  provider: string;
  settings: JsonObject;
}

const LOCAL_SERVERS = [
  { label: "Ollama", provider: "ollama" },
  { label: "llama.cpp", provider: "llamacpp" },
  { label: "LM Studio", provider: "lmstudio" },
];

/** Asks until a model works, and says whether one was set up. */
export async function firstRun(chat: Chat): Promise<boolean> {
  const ways = [
    { label: "A provider's API key", hint: "Anthropic, OpenAI, Gemini, OpenRouter and others", choose: chooseHosted },
    { label: "A local server", hint: "Ollama, llama.cpp, LM Studio", choose: chooseLocal },
    {
      label: "The demo",
      hint: "an offline script; no key, and no language model",
      choose: async () => ({ provider: DEMO, settings: {} }),
    },
  ];
  for (;;) {
    const way = await pick(chat, { title: "No model is set up yet. What would you like to use?", items: ways });
    if (!way) return false;
    const choice: ProviderChoice | undefined = await way.choose(chat);
    try {
      if (choice && (await checkAndSave(chat, choice))) return true;
    } catch (error) {
      printNotice(chat, redact(messageOf(error), [`${choice?.settings.api_key}`]), "bad");
    }
  }
}

async function chooseHosted(chat: Chat): Promise<ProviderChoice | undefined> {
  const hosted = Object.entries(BUILT_IN_PROVIDERS).flatMap(([label, { model, keyVariable }]) =>
    model ? { label, hint: model, keyVariable } : [],
  );
  const chosen = await pick(chat, { title: "Which provider?", items: hosted });
  const placeholder = `It is saved in config.yaml. To avoid that, set ${chosen?.keyVariable}.`;
  const key = chosen && (await askLine(chat, { title: `Paste your ${chosen.label} key`, placeholder, isSecret: true }));
  return chosen && key ? { provider: chosen.label, settings: { api_key: key } } : undefined;
}

async function chooseLocal(chat: Chat): Promise<ProviderChoice | undefined> {
  const chosen = await pick(chat, { title: "Which server?", items: LOCAL_SERVERS });
  const placeholder = `Enter takes the usual one, ${BUILT_IN_PROVIDERS[chosen?.provider ?? ""]?.baseUrl}`;
  const address = chosen && (await askLine(chat, { title: `The address of ${chosen.label}`, placeholder }));
  if (!chosen || address === undefined) return undefined;
  const base_url = address.replace(/^(?!https?:)/, "http://").replace(/^(\w+:\/\/[^/]+)\/?$/, "$1/v1");
  return { provider: chosen.provider, settings: address ? { base_url } : {} };
}

async function checkAndSave(chat: Chat, { provider, settings }: ProviderChoice): Promise<boolean> {
  const { runtime } = chat.caller;
  const file = runtime.paths.configFile;
  let model = DEMO;
  if (provider !== DEMO) {
    const loaded = await loadConfig({ file, env: runtime.env, code: { providers: { [provider]: settings } } });
    const endpoint = findEndpoint(loaded, runtime.env, provider);
    const connections = await runtime.connections();
    const models = await waitFor(chat, `Checking ${provider}…`, (signal) =>
      listModels(endpoint, { connections, signal }),
    );
    if (!models) return false;
    if (!models.length) throw new Error(`${provider} answers, but lists no model. Load one there and try again.`);
    const names = models.map(({ id }) => id);
    const chosen = await pickName(chat, "Which model?", names, endpoint.model);
    if (chosen === undefined) return false;
    model = `${provider}/${chosen}`;
  }
  const own = Object.entries(settings).map(([key, value]) => ({ path: ["providers", provider, key], value }));
  await writeConfigValues(file, [{ path: ["model"], value: model }, ...own]);
  if (chat.state.options.model) chat.act.setOptions({ ...chat.state.options, model });
  await refreshStatus(chat);
  printNotice(chat, `Saved ${model} in ${file}. /config changes it.`);
  return true;
}
