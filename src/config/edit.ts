/** Adds a value to a YAML file by inserting text, so that every other byte stays as the person wrote it. */
import { isUtf8 } from "node:buffer";
import { isMap, isNode, isScalar, isSeq, type Node, parseDocument, stringify, type YAMLMap } from "yaml";
import { rewriteText, wideEncodingOf } from "../core/encoding.ts";
import { AgentError } from "../core/errors.ts";
import { mapStrings, nestedAt } from "../core/json.ts";

export interface ConfigEdit {
  path: string[];
  value: unknown;
  /** Adds the value to the list at the path, instead of setting it. */
  append?: boolean;
}

/** While a file is edited, a byte that is not UTF-8 is held as a private-use character from here up. */
const HELD_BYTES = 0x10ff00;

/** The bytes of a file with the edits made. */
export function editYamlFile(bytes: Buffer, edits: ConfigEdit[]): Buffer {
  if (wideEncodingOf(bytes)) return rewriteText(bytes, "The config file", (text) => edits.reduce(editYaml, text));
  const source = bytes.toString("latin1").replace(/\xef\xbb\xbf|[\x80-\xff]+/g, (run) => {
    const part = Buffer.from(run, "latin1");
    return isUtf8(part) ? part.toString() : [...part].map((byte) => String.fromCodePoint(HELD_BYTES + byte)).join("");
  });
  const pieces = edits.reduce(editYaml, source).split(/([\u{10ff80}-\u{10ffff}])/u);
  return Buffer.concat(
    pieces.map((piece, index) =>
      index % 2 ? Buffer.of((piece.codePointAt(0) ?? 0) - HELD_BYTES) : Buffer.from(piece),
    ),
  );
}

/** The source with one edit made. Throws if it is written in a way that cannot be edited safely. */
export function editYaml(source: string, { path, value: written, append }: ConfigEdit): string {
  const value = mapStrings(written, (text) => text.replaceAll("${", () => "$${"));
  const newline = source.includes("\r\n") ? "\r\n" : "\n";
  const nested = (keys: string[]): unknown => nestedAt(keys, append ? [value] : value);
  const splice = (from: number, to: number, text: string): string => source.slice(0, from) + text + source.slice(to);
  const rangeOf = (node: Node): [number, number] => [node.range?.[0] ?? 0, node.range?.[1] ?? 0];

  /** Adds lines after a block, indented as it is. */
  function after(node: Node | undefined, content: unknown): string {
    const [start, end] = node ? rangeOf(node) : [0, source.length];
    const indent = source
      .slice(source.lastIndexOf("\n", start) + 1, start)
      .replace("\ufeff", "")
      .replace(/./g, " ");
    const lines = stringify(content, { lineWidth: 0 })
      .trimEnd()
      .split("\n")
      .map((line) => indent + line + newline);
    const at = source.indexOf("\n", Math.max(0, end - 1)) + 1 || source.length;
    return splice(at, at, (at && source[at - 1] !== "\n" ? newline : "") + lines.join(""));
  }

  /** Adds an item to a [list] or a {map}. */
  function inside(node: Node, last: unknown, item: string): string {
    const at = isNode(last) ? rangeOf(last)[1] : rangeOf(node)[0] + 1;
    return splice(at, at, isNode(last) ? `, ${item}` : item);
  }

  function inMap(map: YAMLMap, [key = "", ...rest]: string[]): string {
    // Letter case tells folders apart.
    const spelt = (name: string): string => (key.includes("/") ? name : name.toLowerCase());
    const node = map.items.find((pair) => isScalar(pair.key) && spelt(`${pair.key.value}`) === spelt(key))?.value;
    if (!isNode(node)) {
      return map.flow
        ? inside(map, map.items.at(-1)?.value, `${JSON.stringify(key)}: ${JSON.stringify(nested(rest))}`)
        : after(map, nested([key, ...rest]));
    }
    if (isMap(node) && rest.length) return inMap(node, rest);
    if (isSeq(node) && append)
      return node.flow ? inside(node, node.items.at(-1), JSON.stringify(value)) : after(node, [value]);
    if (!isScalar(node)) throw cannotEdit(path);
    const [from, to] = rangeOf(node);
    const text = JSON.stringify(append && node.value !== null ? [node.value, value] : nested(rest));
    return splice(from, to, `${source[from - 1] === ":" ? " " : ""}${text}${source[to] === "#" ? " " : ""}`);
  }

  const { contents } = parseDocument(source);
  const result = isMap(contents) ? inMap(contents, path) : after(undefined, nested(path));
  if (parseDocument(result).errors.length) throw cannotEdit(path);
  return result;
}

const cannotEdit = (path: string[]): AgentError =>
  new AgentError(
    "usage",
    `${path.join(".")} is written in a form that cannot be changed for you. Change it with: agent config edit`,
  );
