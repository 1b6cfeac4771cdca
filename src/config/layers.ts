/** How the layers of the config become one value, and which of them each part of it came from. */
import { asObject, isObject } from "../core/json.ts";

export interface Layer {
  value: unknown;
  locate(path: readonly string[]): string;
  /** For a project's layer: the layer that it is written in, and its key there. */
  entry?: { layer: Layer; key: string };
}

/** A layer, and the path at which it has a value. */
export interface Origin {
  layer: Layer;
  path: readonly string[];
}

export const isIndex = (step = ""): boolean => /^\d+$/.test(step);

/** The key in the letter case that the map uses for it. */
export function keyIn(map: unknown, key: string): string {
  const keys = Object.keys(asObject(map));
  return keys.includes(key) ? key : (keys.find((other) => other.toLowerCase() === key.toLowerCase()) ?? key);
}

/** The value at a path, whatever the letter case of its keys. */
export function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce(
    (inner, key) => (Array.isArray(inner) ? inner[Number(key)] : asObject(inner)[keyIn(inner, key)]),
    value,
  );
}

/**
 * True for a list that is added to the one in the layers below, instead of replacing it. All of a project's lists are.
 * So are `deny` and `ask` in any layer, because replacing them could allow what a lower layer forbade.
 */
const adds = (layer: Layer, key: string, value: unknown): boolean =>
  layer.entry ? Array.isArray(value) : /^(deny|ask)$/i.test(key) && Boolean(value) && !isObject(value);

/** The layers as one value. Later ones win. */
export const mergeAll = (layers: Layer[]): unknown =>
  layers.reduce((under: unknown, layer) => merge(under, layer.value, layer), {});

function merge(under: unknown, over: unknown, layer: Layer): unknown {
  if (!isObject(under) || !isObject(over)) return over === undefined ? under : over;
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const spelt = keyIn(under, key);
    merged[spelt] =
      under[spelt] && adds(layer, key, value) ? [under[spelt], value].flat() : merge(under[spelt], value, layer);
  }
  return merged;
}

/** Where the merged value at a path comes from. Only a list that was added to has several origins. */
export function originsOf(layers: Layer[], path: readonly string[]): Origin[] {
  const key = path.at(-1) ?? "";
  const itemsIn = (layer: Layer, at: readonly string[]): unknown[] => [valueAt(layer.value, at)].flat();
  const lists = isIndex(key) ? originsOf(layers, path.slice(0, -1)) : [];
  if (lists.length && !lists.some(({ layer, path }) => isObject(valueAt(layer.value, path)))) {
    const items = lists.flatMap(({ layer, path }) =>
      itemsIn(layer, path).map((_, index) => ({ layer, path: [...path, `${index}`] })),
    );
    return items.slice(Number(key), Number(key) + 1);
  }
  const holders = layers.filter(
    (layer) => valueAt(layer.value, path) !== undefined && (!layer.entry || itemsIn(layer, path).length),
  );
  const first = holders.findLastIndex((layer) => !adds(layer, key, valueAt(layer.value, path)));
  return holders.slice(Math.max(first, 0)).map((layer) => ({ layer, path }));
}
