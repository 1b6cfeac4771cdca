/** What is published about the built-in providers' models. What the config or a server says wins over it. */
import type { Endpoint } from "./endpoint.ts";
import table from "./model-table.tsv?raw";
import type { Price } from "./schema.ts";

interface KnownModel {
  window: number;
  maxOutputTokens: number;
  seesImages: boolean;
  /** Price tiers, lowest first. A whole request is billed at the last tier whose `above` its input tokens exceed. */
  prices: (Price & { above: number })[];
}

/** The table's row for exactly this provider's model. It is searched as text, so no other row is ever parsed. */
export function knownModel({ builtIn, model }: Pick<Endpoint, "builtIn" | "model">): KnownModel | undefined {
  const start = builtIn && table.indexOf(`\n${builtIn}/${model}\t`) + 1;
  if (!start) return undefined;
  const [, window, output, kinds = "", ...prices] = table.slice(start, table.indexOf("\n", start)).split("\t");
  return {
    window: Number(window),
    maxOutputTokens: Number(output),
    seesImages: kinds.includes("image"),
    prices: prices.map((price) => {
      const [above = 0, input = 0, cached, written, output = 0] = price.split(" ").map(Number);
      return { above, input, cached: cached || input, cache_write: written || input, output };
    }),
  };
}

/** Every model of the table, as "provider/model". */
export const knownModelNames = (): string[] => table.match(/^[^#\t\n]+(?=\t)/gm) ?? [];
