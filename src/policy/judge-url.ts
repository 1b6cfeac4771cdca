/** The verdict on fetching from a host. */
import { webUrl } from "../core/http.ts";
import { matchesWildcard, type Rule } from "../core/rule.ts";
import { coversHost, hostOf } from "./hosts.ts";
import { ALLOW, forbidden, type Rules, type Verdict } from "./verdict.ts";

/** `rules` are those about the tool. */
export function judgeUrl(tool: string, written: string, rules: Rules): Verdict {
  const url = webUrl(written);
  if (typeof url === "string") return { decision: "deny", reason: url };
  // A pattern such as external(git*) was written for commands, and must not allow github.com.
  const allows = ({ name, pattern = "*" }: Rule): boolean =>
    pattern === "*" || (name === tool && coversHost(pattern, url, false));
  const host = hostOf(url);
  // A star is legal in a URL's host, and would be a wildcard in a rule.
  const offered = host.includes("*") ? undefined : [`${tool}(${host})`];
  return (
    forbidden(rules, (pattern) => coversHost(pattern, url, true) || matchesWildcard(pattern, url.href)) ??
    (rules.allow.some(allows) ? ALLOW : { decision: "ask", reason: `It contacts ${host}.`, rules: offered })
  );
}
