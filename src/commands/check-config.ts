import { DEMO } from "../config/endpoint.ts";
import type { Caller } from "../turn/caller.ts";
import { setUp } from "../turn/setup.ts";
import { gatherToolkit } from "../turn/toolkit.ts";

/** Throws what any turn would for this config: rules and extensions can only be checked by gathering a toolkit. */
export async function checkConfig({ runtime, options, front }: Caller): Promise<void> {
  await gatherToolkit(await setUp(runtime, { ...options, model: DEMO, history: false, access: "read" }, front));
}
