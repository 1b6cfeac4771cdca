// Runs the built command on a real pseudo-terminal, and reads its screen through a terminal emulator.
import { setTimeout as sleep } from "node:timers/promises";
import pty from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { BIN, until } from "./sandbox.js";

export function openTerminal(box, args, { columns = 80, rows = 24, env, command = [process.execPath, BIN] } = {}) {
  const emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 20_000, allowProposedApi: true });
  const defined = Object.entries({ ...box.env, LANG: "C.UTF-8", ...env }).filter(([, value]) => value !== undefined);
  const child = pty.spawn(command[0], [...command.slice(1), ...args], {
    name: "xterm-256color",
    cols: columns,
    rows,
    cwd: box.work,
    env: Object.fromEntries(defined),
  });
  const terminal = {
    child,
    emulator,
    raw: "",
    exited: new Promise((resolve) => child.onExit(({ exitCode }) => emulator.write("", () => resolve(exitCode)))),
    /** Scrollback and screen, with wrapped rows joined as a copy would join them. */
    text() {
      const buffer = emulator.buffer.active;
      let text = "";
      for (let row = 0; row < buffer.length; row++) {
        const continues = buffer.getLine(row + 1)?.isWrapped;
        text += buffer.getLine(row).translateToString(!continues) + (continues ? "" : "\n");
      }
      return text.trimEnd();
    },
    sees: (wanted) =>
      until(
        () => (typeof wanted === "string" ? terminal.text().includes(wanted) : wanted.test(terminal.text())),
        () => `${wanted} on:\n${terminal.text()}`,
      ),
    async type(...keys) {
      for (const key of keys) {
        child.write(key);
        await sleep(30);
      }
    },
    resize(newColumns, newRows) {
      emulator.resize(newColumns, newRows);
      child.resize(newColumns, newRows);
    },
  };
  child.onData((data) => {
    terminal.raw += data;
    emulator.write(data);
  });
  box.adopt(child, terminal.exited);
  return terminal;
}
