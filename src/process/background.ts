/** A command that runs on while the agent does other things. */
export interface BackgroundProcess {
  readonly id: string;
  readonly session: string;
  /** The conversation that started it: a session's own, or a sub-agent's. */
  readonly owner: string;
  /** On one line, shortened and masked. */
  readonly command: string;
  /** Its output so far. Undefined if no file could be made. */
  readonly path: string | undefined;
  readonly startedAt: number;
  pids: number[];
  /** It is in a sandbox with a network of its own. */
  readonly isCutOff: boolean;
  /** How it ended, such as "exited with code 1". Undefined while it runs. */
  ending?: string;
  /** Resolves once `ending` is set. */
  readonly ended: Promise<void>;
  /** The model knows that it has ended. */
  isReported: boolean;
  /** The output since the last call. */
  read(): string;
  /** Returns when it has ended, or when the time is up. */
  wait(ms: number, signal: AbortSignal): Promise<void>;
  stop(signal: AbortSignal): Promise<void>;
}

/** How many of a session's processes are running. It does no I/O, so a status line may ask at every frame. */
export const countRunning = (processes: readonly BackgroundProcess[], session: string): number =>
  processes.filter((each) => each.session === session && !each.ending).length;

const STARTING_MS = 5000;

/** True if one of a session's processes is so new that, as a server, it may not listen yet. */
export const isAnyStarting = (processes: readonly BackgroundProcess[], session: string): boolean =>
  processes.some(
    (each) => each.session === session && !each.ending && performance.now() - each.startedAt < STARTING_MS,
  );
