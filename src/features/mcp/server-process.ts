/**
 * The process of a local server.
 *
 * A server is asked to exit by the end of its input, and many take a while to do so. Nobody should wait for that,
 * so each has a watchdog process. It gives the server half a second, also after `kill -9`, and then stops what is left.
 */
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { execa } from "execa";
import { withoutSecrets } from "../../config/child-environment.ts";
import { reaperScript } from "../../process/reaper.ts";
import { hasProc } from "../../store/process-info.ts";
import { startWatchdog } from "../../store/watchdog.ts";
import type { Launch } from "./launch.ts";
import type { ServerHost } from "./link.ts";

export interface ServerProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  exited: Promise<unknown>;
  /** Closes its input, and leaves the rest to the watchdog. */
  stop(how: { mayCleanUp: boolean }): void;
}

/** `$1` is the server's pid. A line on stdin means "stop it now", and the end of stdin "let it clean up first". */
const WATCHDOG = `trap '' HUP INT TERM
read -r _ || sleep 0.5
echo "$1" | { ${reaperScript(hasProc)}
}`;

type Pipe = Readable & { _handle?: { setBlocking?(isBlocking: boolean): void } };

/** Starts the watchdog, and returns its stdin. */
function watchServer(pid: number, outputs: Readable[]): Socket {
  // It holds the server's outputs open. Otherwise a server that prints while it cleans up would die of a broken pipe.
  const watchdog = startWatchdog(WATCHDOG, [`${pid}`], outputs);
  // On macOS, passing a pipe to a child makes it blocking here too, and a read could then freeze this process.
  for (const output of outputs as Pipe[]) output._handle?.setBlocking?.(false);
  return watchdog;
}

/** Starts a server. Its outputs are paused until they are resumed. */
export async function startServer(launch: Launch, host: ServerHost): Promise<ServerProcess> {
  const { command, args, env, cwd, words } = launch;
  if (!existsSync(cwd)) throw new Error(`the folder ${cwd} does not exist. Correct its cwd.`);
  const [program = "", ...programArguments] = words;
  const child = execa(program, programArguments, {
    cwd,
    env: { ...withoutSecrets(host.env, host.secrets, [command, args].flat().join(" ")), ...env },
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
  });
  if (!child.pid) throw new Error(`${program} could not be started (${(await child).code})`);
  const { stdin, stdout, stderr } = child;
  const watchdog = watchServer(child.pid, [stdout, stderr]);
  stdin.on("error", () => {});
  // An idle server must not keep a program from exiting. While a request waits, its time limit keeps the program alive.
  for (const handle of [child, ...([stdin, stdout, stderr] as unknown as Socket[])]) handle.unref();
  return {
    stdin,
    stdout,
    stderr,
    exited: new Promise((resolve) => child.once("exit", resolve)),
    stop({ mayCleanUp }) {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      watchdog.end(mayCleanUp ? "" : "\n");
    },
  };
}
