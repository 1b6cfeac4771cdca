import { inert } from "../core/text.ts";
import type { Environment } from "../core/tool.ts";

export type Paint = (text: string) => string;

/** Wraps text in a pair of SGR codes. */
export const sgr =
  (open: string, close: string): Paint =>
  (text) =>
    text ? `\x1b[${open}m${text}\x1b[${close}m` : "";

/** True unless the person or the terminal asks for no colour. */
export const wantsColour = (env: Environment): boolean => !env.NO_COLOR && env.TERM !== "dumb";

/** The few styles of the plain commands. They do nothing where colour is off. */
export function plainStyles(isOn: boolean): Record<"dim" | "bold" | "bad" | "good", Paint> {
  const paint = (open: string, close: string): Paint => (isOn ? sgr(open, close) : (text) => text);
  return { dim: paint("2", "22"), bold: paint("1", "22"), bad: paint("31", "39"), good: paint("32", "39") };
}

/** The lines of a diff or a command, indented and inert. A diff's are coloured by their first character. */
export function detailLines(detail: string, diffStyles?: { good: Paint; bad: Paint; dim: Paint }): string[] {
  const paints: Record<string, Paint | undefined> = {
    "+": diffStyles?.good,
    "-": diffStyles?.bad,
    "@": diffStyles?.dim,
  };
  return inert(detail)
    .split("\n")
    .map((line) => `  ${paints[line.charAt(0)]?.(line) ?? line}`);
}
