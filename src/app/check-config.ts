import { openTurn } from "../agent/open.ts";
import { setUp } from "../agent/setup.ts";
import { DEMO } from "../config/endpoint.ts";
import { NO_LOG } from "../store/log.ts";
import type { Caller } from "./report.ts";

/** Throws what any turn would for this config: rules and extensions can only be checked by gathering a turn's tools. */
export async function checkConfig({ runtime, options, front }: Caller): Promise<void> {
  await openTurn(await setUp(runtime, { ...options, model: DEMO, history: false, access: "read" }, front), NO_LOG);
}
