import { DEMO } from "../config/endpoint.ts";
import type { Policy } from "../policy/verdict.ts";
import type { Caller } from "../turn/caller.ts";
import { setUp } from "../turn/setup.ts";
import { gatherToolkit } from "../turn/toolkit.ts";
import type { Setup } from "../turn/types.ts";

/** Throws what any turn would for this config. Rules and extensions can only be checked by gathering a toolkit. */
export async function checkConfig({ runtime, options, front }: Caller): Promise<{ setup: Setup; policy: Policy }> {
  const setup = await setUp(runtime, { ...options, model: DEMO, history: false, access: "read" }, front);
  return { setup, policy: (await gatherToolkit(setup)).policy };
}
