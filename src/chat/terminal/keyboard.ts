/** The keyboard side of the terminal: its modes, which are put back on every way out, and its keys. */
import { attempt } from "../../core/errors.ts";
import { type Key, keyDecoder, PASTE_END, PASTE_START } from "./keys.ts";

/** Bracketed paste, and both ways of telling Shift+Enter from Enter. Flag 4 of the kitty protocol names a key on any layout. */
const MODES_ON = "\x1b[?2004h\x1b[>5u\x1b[>4;2m";
const MODES_OFF = "\x1b[?2004l\x1b[<u\x1b[>4;0m\x1b[?25h";
/** Asks for the background colour. The answer arrives as a key. */
export const ASK_BACKGROUND = "\x1b]11;?\x1b\\";
/** How long to wait for the rest of a sequence, before it counts as Esc, and for the end of a paste, which may be lost. */
const WAIT_MS = { sequence: 40, paste: 3000 };
/** Several lines in one read were not typed, although the terminal did not mark them as a paste. */
const isUnmarkedPaste = (input: string): boolean => /\r[^\r\n]/.test(input) && !/[\x00-\x08\x0e-\x1f\x7f]/.test(input);

interface Keyboard {
  take(): void;
  release(): void;
}

/**
 * Reads keys from stdin between `take` and `release`. A slow link or a busy machine delivers many keys in one read,
 * so where the field `takesOneLine`, an Enter among them is a key and no sign of a paste.
 */
export function newKeyboard(onKey: (key: Key) => void, takesOneLine: () => boolean): Keyboard {
  const { stdin, stdout } = process;
  const decoder = keyDecoder();
  let timer: NodeJS.Timeout | undefined;
  let isTaken = false;

  const unread: Key[] = [];
  let afterEnter: NodeJS.Immediate | undefined;

  /** The keys behind an Enter wait a moment, so that they reach the dialog which it opens. */
  function deliver(keys: Key[]): void {
    for (const key of keys) unread.push(key);
    while (!afterEnter) {
      const key = unread.shift();
      if (!key) return;
      onKey(key);
      if (key.type === "key" && key.name === "enter")
        afterEnter = setImmediate(() => {
          afterEnter = undefined;
          deliver([]);
        });
    }
  }

  function onData(input: string): void {
    clearTimeout(timer);
    const isUnmarked = !decoder.waitsFor() && !takesOneLine() && isUnmarkedPaste(input);
    deliver(decoder.feed(isUnmarked ? PASTE_START + input + PASTE_END : input));
    const awaited = decoder.waitsFor();
    // Input that arrived while we were busy is read before the wait is taken to be over.
    const settle = (): unknown => setImmediate(() => timer === waiting && deliver(decoder.flush()));
    const waiting = awaited && setTimeout(settle, WAIT_MS[awaited]);
    timer = waiting;
  }

  function release(): void {
    if (!isTaken) return;
    isTaken = false;
    stdin.off("data", onData).pause();
    attempt(() => stdin.setRawMode(false));
    stdout.write(MODES_OFF);
  }

  stdin.setEncoding("utf8").on("error", () => {});
  process.on("exit", release);
  return {
    release,
    take() {
      if (isTaken) return;
      isTaken = true;
      stdin.setRawMode(true).on("data", onData).resume();
      stdout.write(MODES_ON);
    },
  };
}
