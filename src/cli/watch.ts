import { findEndpoint } from "../config/endpoint.ts";
import { localTime } from "../core/format.ts";
import { inert, oneLine } from "../core/text.ts";
import { checkDelivery, checkHeartbeat } from "../features/schedule/checks.ts";
import { runOnce, runUntilStopped } from "../features/schedule/runner.ts";
import { checkName, configPath } from "../store/paths.ts";
import { fetchKey } from "../turn/ask-server.ts";
import type { Flags } from "./flags.ts";
import { withCaller } from "./run.ts";

function log(line: string): void {
  process.stdout.write(
    `${localTime(Date.now())}:${`${new Date().getSeconds()}`.padStart(2, "0")} ${inert(oneLine(line, 1000))}\n`,
  );
}

/** `agent watch`. A fault that would stop every turn stops it from starting. Being told to stop is a clean exit. */
export const watch = (flags: Flags): Promise<void> =>
  withCaller(flags, async ({ runtime, front: { signal } }) => {
    const loaded = await runtime.loadConfig();
    const { config } = loaded;
    const endpoint = findEndpoint(loaded, runtime.env);
    const beats = config.heartbeat ? await checkHeartbeat(runtime, config.heartbeat) : "there is no heartbeat";
    const delivery = checkDelivery(runtime, config.delivery);
    const options = { runtime, signal, log, session: flags.session && checkName(flags.session, "a session") };
    if (flags.once) {
      if (!(await runOnce(options, config)) && !signal.aborted) process.exitCode = 1;
      return;
    }
    await fetchKey(endpoint, signal);
    for (const path of config.extensions)
      await (await import("../features/extensions/feature.ts")).loadExtension(configPath(path, runtime.paths));
    log(`watching: ${beats}; delivery is ${delivery}`);
    await runUntilStopped(options);
    log("stopped");
  });
