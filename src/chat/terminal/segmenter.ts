/** Splits text into graphemes. Intl.Segmenter is slow to start and slow for each character, and most text needs none. */

/** Characters that are each one grapheme: letters and the signs that we draw with, one cell wide, and CJK, two. */
const NARROW = " -~\xa0-\xa8\xaa-\xac\xaf-\u017f\u0391-\u03c9\u0400-\u045f–—‘’“”•…›∴─│▸✓✗❯↑↓→\u2800-\u28ff";
export const WIDE = /[\u3001\u3002\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]/g;
export const SIMPLE = new RegExp(`^[${NARROW}${WIDE.source.slice(1)}*$`);

// The build gives libraries this class wherever they name the real one, so here the name is taken apart.
const { Segmenter } = Intl;

type Segment = Pick<Intl.SegmentData, "segment" | "index">;
type Segments = Iterable<Segment> & { containing(index?: number): Segment | undefined };

export class LazySegmenter {
  #real?: Intl.Segmenter;
  readonly #options: ConstructorParameters<typeof Segmenter>;

  constructor(...options: ConstructorParameters<typeof Segmenter>) {
    this.#options = options;
  }

  segment(text: string): Segments {
    if (SIMPLE.test(text.replaceAll("\x1b", ""))) {
      const segments = Array.from(text, (segment, index) => ({ segment, index }));
      return Object.assign(segments, { containing: (index = 0) => segments[index] });
    }
    this.#real ??= new Segmenter(...this.#options);
    return this.#real.segment(text);
  }
}
