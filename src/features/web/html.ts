/** A page as text that keeps its headings, lists, tables and links. */
import { runInNewContext } from "node:vm";
import { convert, type Formatter } from "html-to-text";
import { attempt } from "../../core/errors.ts";

const TIMEOUT_MS = 5000;
const LONGEST_LINK = 2000;

const heading: Formatter = ({ name = "", children }, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  builder.addInline(`${"#".repeat(Number(name[1]))} `);
  walk(children, builder);
  builder.closeBlock({ trailingLineBreaks: 2 });
};

/** The library's own table format pads cells, which costs tokens, and a huge colspan would fill the memory. */
const row: Formatter = ({ children }, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 1 });
  for (const [index, cell] of children.filter(({ name }) => name).entries()) {
    if (index) builder.addInline(" | ");
    walk([cell], builder);
  }
  builder.closeBlock({ trailingLineBreaks: 1 });
};

const picture: Formatter = ({ attribs: { alt } }, _, builder) => builder.addInline(alt ? `[image: ${alt}]` : "");

const SELECTORS = Object.entries({
  heading: "h1 h2 h3 h4 h5 h6",
  row: "tr",
  picture: "img",
  link: "a",
  base: "base",
  block: "title caption dt dd details summary figure figcaption",
  skip: "script style template svg iframe",
}).flatMap(([format, names]) => names.split(" ").map((selector) => ({ selector, format })));

export function pageText(html: string, url: URL): string {
  let baseUrl: URL | undefined;
  const absolute = (href?: string): URL | undefined =>
    href && !href.startsWith("#") ? attempt(() => new URL(href, baseUrl ?? url)) : undefined;
  const base: Formatter = ({ attribs }) => {
    baseUrl ??= absolute(attribs.href);
  };
  const link: Formatter = ({ attribs, children }, walk, builder) => {
    walk(children, builder);
    const href = absolute(attribs.href)?.href ?? "";
    if (/^(https?|mailto):/.test(href) && href.length <= LONGEST_LINK) builder.addInline(` [${href}]`);
  };
  const options = {
    wordwrap: false,
    baseElements: { selectors: [] },
    formatters: { heading, row, picture, link, base },
    selectors: SELECTORS,
  };
  // Deep nesting takes quadratic time. Only the timeout of a vm script can stop code that never yields.
  const text: unknown = attempt(() =>
    runInNewContext("run()", { run: () => convert(html, options) }, { timeout: TIMEOUT_MS }),
  );
  if (typeof text !== "string") throw new Error("Its HTML is nested too deeply to be turned into text.");
  return text.trim() || "[The page has no text. It may need JavaScript, which is not run.]";
}
