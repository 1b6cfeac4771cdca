import type { Environment } from "../../core/tool.ts";
import { type Paint, sgr, wantsColour } from "../../print/style.ts";

export type Shade = "dark" | "light";

/** Only the terminal's own sixteen colours, so that the person's palette holds. */
const COLOURS = {
  dark: { accent: 36, code: 36, good: 32, bad: 31, warning: 33, keyword: 35, literal: 33, title: 94 },
  light: { accent: 34, code: 35, good: 32, bad: 31, warning: 35, keyword: 35, literal: 31, title: 34 },
};
const EMPHASES = {
  bold: ["1", "22"],
  dim: ["2", "22"],
  italic: ["3", "23"],
  underline: ["4", "24"],
  struck: ["9", "29"],
  marked: ["7", "27"],
} as const;

export type Theme = Record<keyof (typeof COLOURS)[Shade] | keyof typeof EMPHASES, Paint> & { hasColour: boolean };

/** The styles for a dark or a light background. With NO_COLOR they do nothing. */
export function newTheme(shade: Shade, env: Environment): Theme {
  const hasColour = wantsColour(env);
  const codes = [
    ...Object.entries(COLOURS[shade]).map(([name, code]) => [name, [`${code}`, "39"]] as const),
    ...Object.entries(EMPHASES),
  ];
  const paints = codes.map(([name, [open, close]]) => [name, hasColour ? sgr(open, close) : (text: string) => text]);
  return { ...Object.fromEntries(paints), hasColour };
}

/** The shade that COLORFGBG names, until the terminal itself has answered. */
export const shadeFrom = (env: Environment): Shade => (/;(7|15)$/.test(env.COLORFGBG ?? "") ? "light" : "dark");
