/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** setTimeout that stays quiet on a delay too long for it, instead of firing at once. */
export const after = (ms: number, action: () => void): NodeJS.Timeout =>
  setTimeout(action, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));

/** Waits, unless the signal aborts first. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = deferred<void>();
  const timer = after(ms, resolve);
  return abortable(promise, signal).finally(() => clearTimeout(timer));
}

/** A promise and the function that fulfils it. */
export function deferred<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((fulfil) => {
    resolve = fulfil;
  });
  return { promise, resolve };
}

/** A signal that aborts when any of these does, or through `abort`. Unlike AbortSignal.any, it can let go of them. */
export function linkSignals(...sources: (AbortSignal | undefined)[]): {
  signal: AbortSignal;
  abort(reason?: unknown): void;
  unlink(): void;
} {
  const controller = new AbortController();
  const follow = (): void => controller.abort(sources.find((source) => source?.aborted)?.reason);
  for (const source of sources) source?.addEventListener("abort", follow);
  if (sources.some((source) => source?.aborted)) follow();
  // Many calls and sub-agents may listen at once, which is no leak.
  process.getBuiltinModule("node:events").setMaxListeners(0, controller.signal);
  return {
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    unlink() {
      for (const source of sources) source?.removeEventListener("abort", follow);
    },
  };
}
