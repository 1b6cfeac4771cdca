/** Tokens of one request or of several. `input` includes the cached ones. */
export interface Usage {
  input: number;
  cached: number;
  /** The part of `input` that was written to the cache. */
  cacheWrite?: number;
  output: number;
  /** USD, where the provider reports it or a price is known. */
  cost?: number;
  /** Some of the cost comes from list prices, so the bill may differ. */
  isListPrice?: true;
}

/** A count of nothing, to add to. */
export const noUsage = (): Usage => ({ input: 0, cached: 0, output: 0 });

/** Adds `more` to `total` in place. */
export function addUsage(total: Usage, more: Usage): void {
  total.input += more.input;
  total.cached += more.cached;
  total.output += more.output;
  if (more.cacheWrite) total.cacheWrite = (total.cacheWrite ?? 0) + more.cacheWrite;
  if (more.cost !== undefined) total.cost = (total.cost ?? 0) + more.cost;
  if (more.isListPrice) total.isListPrice = true;
}
