import type { Usage } from "../core/usage.ts";
import type { Endpoint } from "./endpoint.ts";
import { knownModel } from "./known-models.ts";

/** Anthropic bills a token that is written to its cache at this many times the input price. */
const CACHE_WRITE_FACTOR = 1.25;

/** The usage with its cost: as the server reports it, or by the config's price, or else by the list price. */
export function priced(usage: Usage, endpoint: Endpoint): Usage {
  if (usage.cost !== undefined) return usage;
  const { input, cached, cacheWrite = 0, output } = usage;
  const own = endpoint.prices[endpoint.model];
  const price = own ?? knownModel(endpoint)?.prices.findLast(({ above }) => input > above);
  if (!price) return usage;
  const perMillion =
    (input - cached - cacheWrite) * price.input +
    cached * (price.cached ?? price.input) +
    cacheWrite * (price.cache_write ?? price.input * CACHE_WRITE_FACTOR) +
    output * price.output;
  return { ...usage, cost: perMillion / 1e6, ...(!own && { isListPrice: true }) };
}
