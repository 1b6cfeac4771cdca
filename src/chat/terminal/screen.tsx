/** The output side of the terminal: Ink draws the live area, and finished rows go above it into the scrollback. */
import { type Instance, render, renderToString } from "ink";
import { LiveArea } from "../components/LiveArea.tsx";
import { layoutOf } from "../components/layout.ts";
import { SpokenArea } from "../components/SpokenArea.tsx";
import type { View } from "../components/use-chat.ts";
import type { ChatState } from "../state/state.ts";
import { widthOf } from "./cells.ts";
import { frameWriter } from "./frame-writer.ts";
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
/** Resizes that are at most this far apart are steps of one change, and more steps are likely. */
const SLOWEST_RESIZE_STEP_MS = 600;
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
  const sink = frameWriter(stdout, width, height);
  let ink: Instance | undefined;
  let drawn: View | undefined;
  let finished = "";
  let timer: NodeJS.Timeout | undefined;
  let immediate: NodeJS.Immediate | undefined;
  let resizing: NodeJS.Timeout | undefined;
  let resizedAt = Number.NEGATIVE_INFINITY;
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
    // A redraw that meets the next step would count its rows for the wrong width, so it waits until that step is overdue.
    const step = performance.now() - resizedAt;
    const wait = RESIZE_SETTLES_MS + (step <= SLOWEST_RESIZE_STEP_MS ? step : 0);
    resizedAt = performance.now();
    clearTimeout(resizing);
    resizing = setTimeout(() => {
      resizing = undefined;
      erase();
      draw();
    }, wait);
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
