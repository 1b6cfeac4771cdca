/** A permission rule, such as `write`, `mcp__*` or `shell(git *)`. Its name is that of an effect or of a tool. */
export interface Rule {
  written: string;
  name: string;
  pattern?: string;
}

/** The rule that a text spells, or undefined. */
export function parseRule(written: string): Rule | undefined {
  const [, name, pattern] = /^\s*([\w*.-]+)\s*(?:\(\s*(\S.*?)\s*\))?\s*$/s.exec(written) ?? [];
  return name ? { written, name: name.toLowerCase(), pattern } : undefined;
}

/** Whether a text fits a pattern in which * is any run of characters. A backslash escapes * and itself. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const pieces = [""];
  for (const [token] of pattern.matchAll(/\\[*\\]|./gs)) {
    if (token === "*") pieces.push("");
    else pieces[pieces.length - 1] += token.slice(-1);
  }
  const [first = "", ...rest] = pieces;
  const last = rest.pop();
  if (last === undefined || !text.startsWith(first)) return last === undefined && text === first;
  let from = first.length;
  for (const piece of rest) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}
