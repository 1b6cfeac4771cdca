/** The part of html-to-text that is used. The package has no types. */
declare module "html-to-text" {
  export interface Element {
    name?: string;
    attribs: Record<string, string | undefined>;
    children: Element[];
  }
  export interface Builder {
    openBlock(options: { leadingLineBreaks: number }): void;
    closeBlock(options: { trailingLineBreaks: number }): void;
    addInline(text: string): void;
  }
  export type Formatter = (element: Element, walk: (nodes: Element[], to: Builder) => void, builder: Builder) => void;
  export function convert(html: string, options: object): string;
}
