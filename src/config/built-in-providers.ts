import type { ProtocolName } from "./schema.ts";

export interface BuiltInProvider {
  protocol: ProtocolName;
  baseUrl?: string;
  /** Absent for servers that need no key. */
  keyVariable?: string;
  /** A bearer token, as gateways want. It wins over the key. */
  tokenVariable?: string;
  /** The default model. Without one, the server is asked which it has. */
  model?: string;
}

const hosted = (
  baseUrl: string,
  keyVariable: string,
  model: string,
  protocol: ProtocolName = "chat",
): BuiltInProvider => ({
  protocol,
  baseUrl,
  keyVariable,
  model,
});
const local = (port: number): BuiltInProvider => ({ protocol: "chat", baseUrl: `http://127.0.0.1:${port}/v1` });

/** In the order in which their key variables are tried when no model is set. */
export const BUILT_IN_PROVIDERS: Record<string, BuiltInProvider> = {
  openai: hosted("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol", "responses"),
  anthropic: {
    ...hosted("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-sonnet-5-6", "anthropic"),
    tokenVariable: "ANTHROPIC_AUTH_TOKEN",
  },
  openrouter: hosted("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "anthropic/claude-sonnet-5.6"),
  gemini: hosted("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-flash-latest"),
  groq: hosted("https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"),
  deepseek: hosted("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-v4-pro"),
  mistral: hosted("https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-medium-latest"),
  xai: hosted("https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7", "responses"),
  cerebras: hosted("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "gpt-oss-120b"),
  azure: { protocol: "responses", keyVariable: "AZURE_OPENAI_API_KEY" },
  ollama: local(11434),
  llamacpp: local(9931),
  lmstudio: local(1234),
  vllm: local(8000),
};

/** Turns a vendor's address variable into a base URL. Anthropic's has no /v1, and Ollama's may be a bare host. */
export function normaliseVendorVariable(variable: string, value: string): string {
  if (variable === "ANTHROPIC_BASE_URL") return `${value.replace(/(\/v1)?\/*$/, "")}/v1`;
  if (variable !== "OLLAMA_HOST") return value;
  const [, scheme, host = "", port, path = ""] =
    /^(https?:\/\/)?(\[.*\]|[^:/]*)(:\d+)?(.*?)\/*$/.exec(value.trim()) ?? [];
  const reachable = ["", "0.0.0.0", "[::]"].includes(host) ? "127.0.0.1" : host;
  return `${scheme ?? "http://"}${reachable}${port ?? (scheme ? "" : ":11434")}${path}/v1`;
}

/** Every environment variable from which a provider may get its key. */
export const KEY_VARIABLES = [
  "AGENT_API_KEY",
  ...Object.values(BUILT_IN_PROVIDERS).flatMap(({ keyVariable, tokenVariable }) =>
    [keyVariable ?? [], tokenVariable ?? []].flat(),
  ),
];
