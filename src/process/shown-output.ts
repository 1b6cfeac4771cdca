import { byteRedactor } from "../core/secrets.ts";
import { openScreen, type Screen } from "./screen.ts";

interface ShownOutput extends Screen {
  /** Passes on the rest, also what looked like the start of a key. */
  end(): void;
}

/** Output with its keys masked. A terminal's is drawn first, so that a key with escapes inside it is found too. */
export function shownOutput(
  secrets: readonly string[],
  isTerminal: boolean,
  pass: (chunk: Buffer) => void,
): ShownOutput {
  const redactor = byteRedactor(secrets);
  const mask = (chunk: Buffer): void => pass(redactor.next(chunk));
  const screen = isTerminal ? openScreen(secrets, mask) : { write: mask, held: () => Buffer.alloc(0), settle() {} };
  return {
    ...screen,
    held() {
      // A key may begin in what the redactor holds back, so that is looked at and put back.
      const begun = redactor.end();
      mask(begun);
      return byteRedactor(secrets).next(Buffer.concat([begun, screen.held()]));
    },
    end() {
      screen.settle();
      pass(redactor.end());
    },
  };
}
