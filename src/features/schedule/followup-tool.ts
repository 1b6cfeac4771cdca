import description from "../../../prompts/tools/schedule_followup.md?raw";
import { parseDuration } from "../../config/fields.ts";
import type { FollowupsConfig } from "../../config/schema.ts";
import { grouped } from "../../core/format.ts";
import { redact } from "../../core/secrets.ts";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type Tool } from "../../core/tool.ts";
import { withLock } from "../../store/lock.ts";
import { settingsForLater } from "../../turn/stored-settings.ts";
import type { Setup } from "../../turn/types.ts";
import { book, describeDue, runnerWarning } from "./book.ts";
import { jobsFolder, readJobs } from "./job-files.ts";

const LONGEST_PROMPT = 2000;
const LONGEST_CHAIN = 10;

/**
 * The tool with which the model books its own next turn.
 * That turn keeps this one's restrictions, but never a --yes or an --allow.
 */
export function followupTool(setup: Setup, { max_delay, max_pending }: FollowupsConfig): Tool {
  const { state } = setup.runtime.paths;
  const mostMinutes = Math.floor((parseDuration(max_delay) ?? 0) / 60_000);
  return defineTool<{ prompt: string; delay_minutes: number }>({
    name: "schedule_followup",
    description: fill(description, { most: mostMinutes }),
    parameters: parameters(
      { prompt: { type: "string" }, delay_minutes: { type: "number" } },
      "prompt",
      "delay_minutes",
    ),
    effect: "internal",
    async run({ prompt, delay_minutes }) {
      const chain = (setup.options.chain ?? 0) + 1;
      const { length } = [...prompt.trim()];
      if (delay_minutes < 1 || delay_minutes > mostMinutes)
        throw new Error(`delay_minutes must be from 1 to ${mostMinutes}.`);
      if (!length || length > LONGEST_PROMPT)
        throw new Error(`prompt must have 1 to ${grouped(LONGEST_PROMPT)} characters, and has ${grouped(length)}.`);
      if (chain > LONGEST_CHAIN)
        throw new Error(
          `This is the last of ${LONGEST_CHAIN} follow-ups in a row. Tell the user where things stand instead.`,
        );
      const settings = { ...settingsForLater(setup), allow: undefined, chain };
      const job = await withLock(jobsFolder(state), () => {
        const pending = readJobs(state).jobs.filter(
          ({ kind, session, running }) => kind === "followup" && session === setup.session && !running,
        );
        if (pending.length >= max_pending)
          throw new Error(`${pending.length} follow-ups are pending, which is the most allowed. Wait for one of them.`);
        return book(
          state,
          { kind: "followup", prompt: redact(prompt.trim(), setup.secrets), session: setup.session, settings },
          Date.now() + delay_minutes * 60_000,
        );
      });
      const warning = await runnerWarning(state, setup.session);
      const text = `Booked the follow-up ${job.id} for ${describeDue(job)}. ${warning}`.trim();
      setup.notify(warning ? "warning" : "followup", text);
      return text;
    },
  });
}
