/** How a summary is named, so that an undo can take it back. */
import type { SummaryEntry } from "./entries.ts";
import { fingerprint } from "./text.ts";

export const summaryKey = ({ text, before, round, model }: SummaryEntry): string =>
  fingerprint(JSON.stringify([text, before, round, model]));
