import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { distance } from "fastest-levenshtein";
import { attempt } from "../core/errors.ts";
import { realPath } from "../store/real-path.ts";

const MOST_SHOWN = 3;

const stem = (name: string): string => name.replace(/(?<=.)\.[^.]*$/, "");

/** A sentence with the names beside a missing real path that are most like it, or "" if there are none. */
export function nearNames(path: string, isHidden: (path: string) => boolean = () => false): string {
  const folder = dirname(path);
  const wanted = basename(path).toLowerCase();
  const isShown = (name: string): boolean | undefined =>
    attempt(() => ![join(folder, name), realPath(join(folder, name))].some((each) => isHidden(each)));
  const near = (isHidden(folder) ? [] : (attempt(() => readdirSync(folder)) ?? []))
    .map((name) => ({ name, apart: distance(name.toLowerCase(), wanted) }))
    .filter(({ name, apart }) => apart <= Math.max(2, wanted.length / 4) || stem(name.toLowerCase()) === stem(wanted))
    .filter(({ name }) => isShown(name))
    .sort((a, b) => a.apart - b.apart)
    .slice(0, MOST_SHOWN);
  return near.length ? ` Near names in that folder: ${near.map(({ name }) => JSON.stringify(name)).join(", ")}.` : "";
}
