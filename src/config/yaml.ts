/** Reads a YAML file that a person wrote, and can say on which line a value stands. */
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { AgentError, messageOf } from "../core/errors.ts";
import { DEEPEST_ARGUMENTS, isTooDeep } from "../core/json.ts";
import { withinTime } from "./time-limit.ts";

const PARSE_MS = 3000;

interface YamlSource {
  value: unknown;
  /** "name:line" for the value at a path, or for the nearest one that exists. */
  locate(path: readonly string[]): string;
}

/** Parses YAML, or throws a usage error that names the line. */
export function parseYaml(written: string, name: string): YamlSource {
  const tooSlow = (): Error =>
    new AgentError("usage", `${name} takes over ${PARSE_MS / 1000} s to read. Use fewer keys, levels or aliases.`);
  const source = withinTime(PARSE_MS, () => parse(written, name), tooSlow);
  if (isTooDeep(source.value))
    throw new AgentError(
      "usage",
      `${name} may be nested at most ${DEEPEST_ARGUMENTS} levels deep, and an alias may not stand inside its own anchor.`,
    );
  return source;
}

function parse(written: string, name: string): YamlSource {
  // YAML that was copied from a page or written by a model may have no-break spaces, or a code fence around it.
  const source = written.replaceAll("\xa0", " ").replace(/^(\s*)```\w*(\n.*\n)```\s*$/s, "$1$2");
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true, logLevel: "silent" });
  const place = (offset: number): string => `${name}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error)
    throw new AgentError(
      "usage",
      `${place(error.pos[0])}: this is not valid YAML: ${error.message}. Check its indentation, quotes and colons.`,
    );

  function locate(path: readonly string[]): string {
    let node: unknown = document.contents;
    let offset = 0;
    for (const step of path) {
      const isStep = (key: unknown): boolean => isScalar(key) && `${key.value}`.toLowerCase() === step.toLowerCase();
      const pair = isMap(node) ? node.items.find(({ key }) => isStep(key)) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const marker = pair?.key ?? node;
      if (isNode(marker)) offset = marker.range?.[0] ?? offset;
    }
    return place(offset);
  }

  try {
    return { value: document.toJS() ?? {}, locate };
  } catch (cause) {
    throw new AgentError("usage", `${name}: this is not valid YAML: ${messageOf(cause)}.`);
  }
}
