/** refusals.json: what each model's server has refused lately. A hint only, so no failure here is an error. */
import { join } from "node:path";
import { attempt } from "../core/errors.ts";
import { asNumber, type JsonObject } from "../core/json.ts";
import { fingerprint } from "../core/text.ts";
import { readJson, writeJson } from "./files.ts";
import type { Paths } from "./paths.ts";

/** A server may be upgraded, and would never tell us. */
const TRUSTED_MS = 24 * 3600_000;

export interface Refusals {
  has(what: string): boolean;
  add(what: string): void;
}

interface Target {
  baseUrl: string;
  protocol: string;
  model: string;
  headers: Record<string, string>;
  body: JsonObject;
  maxOutputTokens?: number;
}

/**
 * The refusals of one model at one address. A setting may have caused one, so other settings start afresh.
 * Only a fingerprint of the address and the settings is stored, as they may hold a key.
 */
export function refusalsOf(paths: Paths, target: Target): Refusals {
  const { model, protocol, baseUrl, headers, body, maxOutputTokens } = target;
  const file = join(paths.state, "refusals.json");
  const settings = fingerprint(JSON.stringify([protocol, baseUrl, headers, body, maxOutputTokens]));
  const keyOf = (what: string): string => `${model} at ${settings}: ${what}`;
  const recent = () =>
    Object.fromEntries(
      Object.entries(readJson(file)).filter(([, time]) => Math.abs(Date.now() - asNumber(time)) < TRUSTED_MS),
    );
  const known = recent();
  return {
    has: (what) => keyOf(what) in known,
    add: (what) => attempt(() => writeJson(file, { ...recent(), [keyOf(what)]: Date.now() })),
  };
}
