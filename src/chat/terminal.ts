/** The keyboard side of the terminal: its modes, which are put back on every way out, and its keys. */
import { attempt } from "../core/errors.ts";
import { type Key, keyDecoder } from "./keys.ts";

/** Bracketed paste, and both ways of telling Shift+Enter from Enter. */
const MODES_ON = "\x1b[?2004h\x1b[>1u\x1b[>4;2m";
const MODES_OFF = "\x1b[?2004l\x1b[<u\x1b[>4;0m\x1b[?25h";
export const ASK_BACKGROUND = "\x1b]11;?\x1b\\";
/** A lone Esc is a key only if no sequence follows it. */
const ESCAPE_WAIT_MS = 40;

export interface Keyboard {
  take(): void;
  release(): void;
}

/** Reads keys from stdin between `take` and `release`. */
export function newKeyboard(onKey: (key: Key) => void): Keyboard {
  const { stdin, stdout } = process;
  const decoder = keyDecoder();
  let timer: NodeJS.Timeout | undefined;
  let isTaken = false;

  function onData(input: string): void {
    clearTimeout(timer);
    decoder.feed(input).forEach(onKey);
    // Input that arrived while we were busy is read before the wait is taken to be over.
    const settle = (): unknown => setImmediate(() => timer === waiting && decoder.flush().forEach(onKey));
    const waiting = decoder.isWaiting() ? setTimeout(settle, ESCAPE_WAIT_MS) : undefined;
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
      isTaken = true;
      stdin.setRawMode(true).on("data", onData).resume();
      stdout.write(MODES_ON);
    },
  };
}
