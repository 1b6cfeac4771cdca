/** Shows the matches in one text as grep does. */
import { clip } from "../core/text.ts";

const LINE_CHARACTERS = 300;

/** Yields `name:line:text` for a match and `name-line-text` around it. With context, `--` comes before each group. */
export function* matchingLines(text: string, pattern: RegExp, name: string, around: number): Generator<string> {
  /** The first line that has been neither shown nor passed over. */
  let [line, start] = [1, 0];
  let owed = 0;

  function endOf(from: number): number {
    const end = text.indexOf("\n", from);
    return end < 0 ? text.length : end;
  }

  function take(mark: string, focus = start): string {
    const end = endOf(start);
    const from = Math.max(start, focus - LINE_CHARACTERS / 2);
    const excerpt = clip(text.slice(from, Math.min(end, from + LINE_CHARACTERS + 1)).trimEnd(), LINE_CHARACTERS);
    const shown = `${name}${mark}${line}${mark}${from > start ? "…" : ""}${excerpt}`;
    [line, start] = [line + 1, end + 1];
    return shown;
  }

  while (start < text.length) {
    pattern.lastIndex = start;
    const at = pattern.exec(text)?.index;
    if (at === undefined || (at === text.length && text.endsWith("\n"))) break;
    let between = 0;
    for (let end = endOf(start); end < at; end = endOf(end + 1)) between++;
    if (around && (line === 1 || between > owed + around)) {
      for (; owed; owed--, between--) yield take("-");
      yield "--";
    }
    for (; between > owed + around; between--) [line, start] = [line + 1, endOf(start) + 1];
    for (; between; between--) yield take("-");
    yield take(":", at);
    owed = around;
  }
  for (; owed && start < text.length; owed--) yield take("-");
}
