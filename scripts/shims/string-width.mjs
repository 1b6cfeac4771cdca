// string-width compiles large Unicode patterns when it loads, so it is asked only about text that needs them.
import { SIMPLE } from "./segmenter.mjs";

export default function stringWidth(text, options) {
  const plain = text.replace(/\x1b\[[\d;]*m/g, "");
  return SIMPLE.test(plain) ? plain.length : require("string-width").default(text, options);
}
