// Intl.Segmenter takes longer to start than the rest of the chat, and is slow per character. Most text needs none.

/** Text in which each character is one grapheme and one cell wide: Latin letters and the signs that we draw with. */
export const SIMPLE = /^[ -~\xa0-\xa8\xaa-\xac\xaf-\u017f–—‘’“”•…›∴─│▸✓✗❯\u2800-\u28ff]*$/;

export class LazySegmenter {
  #real;
  #options;

  constructor(...options) {
    this.#options = options;
  }

  segment(text) {
    if (SIMPLE.test(text.replaceAll("\x1b", ""))) {
      const segments = Array.from(text, (segment, index) => ({ segment, index }));
      return Object.assign(segments, { containing: (index = 0) => segments[index] });
    }
    this.#real ??= Reflect.construct(Reflect.get(Intl, "Segmenter"), this.#options);
    return this.#real.segment(text);
  }
}
