/** Sub-agents, as their callers see them. */
import type { JsonObject } from "../../core/json.ts";

/** Exactly one of `template`, `spec` and `file`. */
export interface SpawnRequest {
  template?: string;
  variables?: JsonObject;
  /** YAML text, or an object. */
  spec?: string | JsonObject;
  /** The path of a YAML file. */
  file?: string;
}

export interface Spawned {
  id: string;
  /** The tools that the spec asked for and does not get. */
  stripped: string[];
}

export interface AgentInfo {
  id: string;
  name: string;
  description: string;
  model?: string;
  tools: string[];
  created: string;
}
