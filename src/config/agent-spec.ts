/** The spec of a sub-agent. A model may write one, so it cannot set an address, an API key or a permission. */
import * as v from "valibot";
import { THINKING_CHOICES } from "../core/thinking.ts";
import { choice, filledText, listOf, section, text, whole } from "./fields.ts";

export const agentSpec = section({
  name: v.optional(filledText),
  description: v.optional(text),
  system_prompt: v.optional(text, ""),
  tools: v.optional(
    v.pipe(
      listOf(text),
      v.transform((tools) => tools.flatMap((tool) => tool.split(/[\s,]+/)).filter(Boolean)),
    ),
    [],
  ),
  model: v.optional(filledText),
  thinking: v.optional(choice(THINKING_CHOICES)),
  max_steps: v.optional(whole()),
});

export type AgentSpec = v.InferOutput<typeof agentSpec>;
