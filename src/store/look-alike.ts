/** Finds a file whose name looks like the typed one, but has other spaces or quotes, as a macOS screenshot's does. */
import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../core/errors.ts";
import { realPath } from "./real-path.ts";

const MAY_HAVE_LOOK_ALIKE = /[ '"\x80-\uffff]/;

const looks = (name: string): string =>
  name
    .normalize()
    .replace(/[\u00a0\u2000-\u200a\u202f\u205f]/g, " ")
    .replace(/[\u2018\u2019\u02bc]/g, "'")
    .replace(/[\u201c\u201d]/g, '"');

const exists = (path: string): boolean => Boolean(attempt(() => lstatSync(path, { throwIfNoEntry: false })));

function respelt(path: string): string {
  if (!MAY_HAVE_LOOK_ALIKE.test(path) || exists(path)) return path;
  const folder = respelt(dirname(path));
  const name = basename(path);
  const names = MAY_HAVE_LOOK_ALIKE.test(name) ? (attempt(() => readdirSync(folder)) ?? []) : [];
  const wanted = looks(name);
  const [alike = name, another] = names.filter((each) => looks(each) === wanted);
  return join(folder, another ? name : alike);
}

/**
 * The real path. A name in it that does not exist is replaced by its look-alike, if the folder has exactly one.
 * A look-alike that is a link is not used, because following it would get round a rule about the link's own name.
 */
export function realPathByLooks(written: string): string {
  const path = realPath(written);
  const found = respelt(path);
  return found === path || attempt(() => realPath(found)) === found ? found : path;
}
