/** Hosts as rules name them, with one spelling for each. */
import { attempt } from "../core/errors.ts";
import { isLoopback } from "../core/http.ts";
import { matchesWildcard } from "../core/rule.ts";

interface Host {
  name: string;
  /** Absent for any port. */
  port?: number;
}

/** `URL` already unifies letter case, international names and numbers. This also drops a final dot and unwraps IPv4 in IPv6. */
function nameOf({ hostname }: URL): string {
  const halves = /^\[::ffff:(\w+):(\w+)\]$/.exec(hostname)?.slice(1);
  const bytes = halves?.map((half) => Number.parseInt(half, 16)).flatMap((half) => [half >> 8, half & 255]);
  return bytes?.join(".") ?? hostname.replace(/\.+$/, "");
}

/** The host as a person would write it: with its port only where that is not the usual one. */
export const hostOf = (url: URL): string => nameOf(url) + (url.port && `:${url.port}`);

/** The host that a rule's pattern names, or undefined if it is not of that form. */
export function parseHost(pattern: string): Host | undefined {
  const [, name, port] = /^(\[[^\]]+\]|(?!\.)[^\s:/\\@?#,|"'`^$(){}]+)(?::(?:(\d+)|\*))?$/.exec(pattern) ?? [];
  const url = name && attempt(() => new URL(`http://${name}:${port ?? ""}`));
  return url ? { name: nameOf(url), port: port ? Number(port) : undefined } : undefined;
}

/** The pattern that was probably meant by one that names no host. */
export function hostMeantBy(pattern: string): string {
  const meant = pattern.replace(/^([\w*]+:\/\/([^/]*@)?|(domain|host|url):\s*)|["']|\/.*/g, "").replace(/^\./, "*.");
  return parseHost(meant) ? meant : "docs.example.com";
}

/** Whether a pattern covers a URL. A pattern that forbids this machine covers all of the machine's names. */
export function coversHost(pattern: string, url: URL, forbids: boolean): boolean {
  const host = parseHost(pattern);
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  if (!host || (host.port ?? port) !== port) return false;
  const name = nameOf(url);
  const isSameMachine = isLoopback(name) && (isLoopback(host.name) || matchesWildcard(host.name, "127.0.0.1"));
  return matchesWildcard(host.name, name) || (forbids && isSameMachine);
}
