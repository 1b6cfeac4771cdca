import { asObject, parseJson } from "./json.ts";
import { inert, oneLine } from "./text.ts";

const TELLING = ["command", "pattern", "query", "path", "glob", "name", "id", "template", "text", "prompt"];

/** What a call is about, on one inert line: its command, its path, or failing those its arguments. */
export function describeArguments(args: unknown, length = 100): string {
  const values = asObject(typeof args === "string" ? parseJson(args) : args);
  const telling = TELLING.map((name) => values[name]).filter((value) => typeof value === "string" && value);
  return inert(
    oneLine(telling.slice(0, 2).join(" ") || (Object.keys(values).length ? JSON.stringify(values) : ""), length),
  );
}
