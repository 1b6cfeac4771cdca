/** The output side of the terminal: Ink draws the live area, and finished rows go above it into the scrollback. */
import { PassThrough } from "node:stream";
import { type Instance, render, renderToString } from "ink";
import { LiveArea } from "../components/LiveArea.tsx";
import { layoutOf } from "../components/layout.ts";
import { SpokenArea } from "../components/SpokenArea.tsx";
import type { View } from "../components/use-chat.ts";
import type { ChatState } from "../state/state.ts";
import { widthOf } from "./cells.ts";
import { Scrollback } from "./Scrollback.tsx";

export interface Screen {
  width(): number;
  height(): number;
  /** Adds rows to the scrollback. */
  print(rows: string[]): void;
  /** Draws within a frame's time. */
  update(): void;
  /** Draws at once, as for a key. */
  updateNow(): void;
  open(): void;
  /** Takes the live area away. Rows printed meanwhile wait for the next `open`. */
  close(): void;
}

const FRAME_MS = 33;
/** While a window is dragged, the size that we are told is already out of date. */
const RESIZE_SETTLES_MS = 300;
const SYNCHRONISED = /\x1b\[\?2026[hl]/g;
/** Starts one cell in, because tmux takes clearing from the top left corner as a reason to save the screen in the scrollback. */
const CLEAR_FROM_THIS_ROW = "\x1b[C\x1b[J\r\x1b[K";

/** Ink's own count is wrong once the terminal has rewrapped the rows to a new width. */
function rowsAboveCursor(drawn: View, width: number): number {
  const { cursor, width: columns } = drawn.layout;
  const rows = renderToString(<LiveArea view={drawn} />, { columns })
    .split("\n")
    .slice(0, cursor.y);
  return rows.reduce((sum, row) => sum + Math.max(1, Math.ceil(widthOf(row) / width)), Math.floor(cursor.x / width));
}

/** A screen that draws the state when asked to, and never on its own. */
export function newScreen(currentState: () => ChatState, isScreenReaderEnabled: boolean): Screen {
  const { stdout } = process;
  const width = (): number => stdout.columns || 80;
  const height = (): number => stdout.rows || 24;
  const sink = batchedOutput(stdout, width, height);
  let ink: Instance | undefined;
  let drawn: View | undefined;
  let finished = "";
  let timer: NodeJS.Timeout | undefined;
  let immediate: NodeJS.Immediate | undefined;
  let resizing: NodeJS.Timeout | undefined;
  let isOpen = false;

  function draw(): void {
    clearTimeout(timer);
    clearImmediate(immediate);
    [timer, immediate] = [undefined, undefined];
    if (!isOpen || resizing) return;
    const state = currentState();
    drawn = { ...state, layout: layoutOf(state, width(), height()) };
    // In its screen-reader mode Ink does not clear its rows before it writes above them.
    if (isScreenReaderEnabled && finished) erase();
    if (!ink) sink.write(finished);
    const area = (
      <>
        {isScreenReaderEnabled ? <SpokenArea view={drawn} /> : <LiveArea view={drawn} />}
        <Scrollback finished={{ text: ink ? finished : "" }} />
      </>
    );
    finished = "";
    if (ink) ink.rerender(area);
    else ink = render(area, { stdout: sink.stream, exitOnCtrlC: false, maxFps: 0, isScreenReaderEnabled });
  }

  function erase(): void {
    if (!ink || !drawn) return;
    const rowsUp = isScreenReaderEnabled ? 0 : rowsAboveCursor(drawn, width());
    if (isScreenReaderEnabled) ink.rerender(null);
    sink.flush();
    ink.unmount();
    sink.drop();
    ink = undefined;
    sink.write(`\r${rowsUp ? `\x1b[${rowsUp}A` : ""}${CLEAR_FROM_THIS_ROW}`);
  }

  stdout.on("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(() => {
      resizing = undefined;
      erase();
      draw();
    }, RESIZE_SETTLES_MS);
  });

  return {
    width,
    height,
    print(rows) {
      if (rows.length) finished += `${rows.join("\n")}\n`;
      timer ??= setTimeout(draw, FRAME_MS);
    },
    update() {
      timer ??= setTimeout(draw, FRAME_MS);
    },
    updateNow() {
      immediate ??= setImmediate(draw);
    },
    open() {
      isOpen = true;
      draw();
    },
    close() {
      erase();
      sink.write(finished);
      sink.flush();
      [finished, isOpen] = ["", false];
    },
  };
}

interface BatchedOutput {
  stream: NodeJS.WriteStream;
  write(text: string): void;
  flush(): void;
  drop(): void;
}

/** Gathers the writes of one frame into one synchronised write, so that the terminal never shows half of it. */
function batchedOutput(stdout: NodeJS.WriteStream, width: () => number, height: () => number): BatchedOutput {
  let pending = "";

  function flush(): void {
    if (pending) stdout.write(`\x1b[?2026h${pending.replace(SYNCHRONISED, "")}\x1b[?2026l`);
    pending = "";
  }

  function write(text: string): boolean {
    if (!pending) queueMicrotask(flush);
    pending += text;
    return true;
  }

  const stream = Object.defineProperties(new PassThrough(), {
    isTTY: { value: true },
    columns: { get: width },
    rows: { get: height },
    write: { value: write },
  }) as unknown as NodeJS.WriteStream;
  const drop = (): void => {
    pending = "";
  };
  return { stream, write, flush, drop };
}
