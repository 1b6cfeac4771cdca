// string-width compiles large Unicode patterns when it loads, so it is asked only about text that needs them.
import { SIMPLE, WIDE } from "../../src/chat/terminal/segmenter.ts";

const LONGEST_REMEMBERED = 400;
const widths = new Map();

export default function stringWidth(text, options) {
  const plain = text.replace(/\x1b\[[\d;]*m/g, "");
  if (SIMPLE.test(plain)) return plain.length + (plain.match(WIDE)?.length ?? 0);
  if (options || plain.length > LONGEST_REMEMBERED) return require("string-width").default(text, options);
  if (widths.size > 10_000) widths.clear();
  if (!widths.has(plain)) widths.set(plain, require("string-width").default(plain));
  return widths.get(plain);
}
