/** Keeps streamed text, notes and the line of activity from running into each other on a terminal. */
import { plainStyles, wantsColour } from "./style.ts";

const CLEAR_LINE = "\r\x1b[K";
/** A line that wrapped could not be cleared with one CLEAR_LINE. */
const withoutWrapping = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

interface Screen {
  /** Says what is going on, on a line that the next output replaces. */
  activity(label: string): void;
  /** Prints a dim line on stderr. */
  note(line: string): void;
  /** Prints a piece of a reply as it arrives. */
  stream(text: string): void;
  /** Leaves the cursor at the start of an empty line. */
  settle(): void;
}

export function newScreen(streamsToStdout: boolean): Screen {
  const { stderr } = process;
  const { dim } = plainStyles(Boolean(stderr.isTTY) && wantsColour(process.env));
  const target = streamsToStdout ? process.stdout : stderr;
  let shown = "";
  let isMidLine = false;

  function clearActivity(): void {
    if (shown) stderr.write(CLEAR_LINE);
    shown = "";
  }

  function settle(): void {
    clearActivity();
    if (isMidLine) target.write("\n");
    isMidLine = false;
  }

  return {
    settle,
    activity(label) {
      // In a pipeline, the next program shares the terminal and would write into this line.
      if (!streamsToStdout || !stderr.isTTY || process.env.TERM === "dumb" || label === shown) return;
      settle();
      stderr.write(withoutWrapping(dim(`· ${label} …`)));
      shown = label;
    },
    note(line) {
      settle();
      stderr.write(`${dim(line)}\n`);
    },
    stream(text) {
      clearActivity();
      target.write(text);
      isMidLine = !text.endsWith("\n");
    },
  };
}
