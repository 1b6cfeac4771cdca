import { findEndpoint } from "../config/endpoint.ts";
import { checkDelivery, checkHeartbeat } from "../features/schedule/checks.ts";
import { runOnce, runUntilStopped } from "../features/schedule/runner.ts";
import { checkName, configPath } from "../store/paths.ts";
import { fetchKey } from "../turn/ask-server.ts";
import type { Caller } from "../turn/caller.ts";

/**
 * `agent watch`. It does not start if the config has a fault that would fail every turn.
 * Returns false if something failed in a run with `once`. Being told to stop is no failure.
 */
export async function watchSchedule(
  { runtime, options, front: { signal } }: Caller,
  { once, log }: { once?: boolean; log: (line: string) => void },
): Promise<boolean> {
  const loaded = await runtime.loadConfig();
  const { config } = loaded;
  const endpoint = findEndpoint(loaded, runtime.env);
  const beats = config.heartbeat ? await checkHeartbeat(runtime, config.heartbeat) : "there is no heartbeat";
  const delivery = checkDelivery(runtime, config.delivery);
  const runner = { runtime, signal, log, session: options.session && checkName(options.session, "a session") };
  if (once) return (await runOnce(runner, config)) || signal.aborted;
  await fetchKey(endpoint, signal);
  for (const path of config.extensions)
    await (await import("../features/extensions/feature.ts")).loadExtension(configPath(path, runtime.paths));
  log(`watching: ${beats}; delivery is ${delivery}`);
  await runUntilStopped(runner);
  log("stopped");
  return true;
}
