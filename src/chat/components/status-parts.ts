/** What the status line says, and how it gives way in a narrow window. */
import { count, formatDuration } from "../../core/format.ts";
import { inert, oneLine } from "../../core/text.ts";
import type { Status } from "../state/state.ts";
import { fit, widthOf } from "../terminal/cells.ts";

export const SEPARATOR = " · ";
const SHORTEST_MODEL = 8;
const LONGEST_SHORT_BRANCH = 16;

/** In the order in which they are shown. An empty one is left out. */
type Parts = Record<
  "model" | "mode" | "thinking" | "session" | "place" | "used" | "cost" | "processes" | "elapsed",
  string
>;

const compact = (tokens: number): string =>
  tokens < 1000 ? `${tokens}` : `${(tokens / 1000).toFixed(tokens < 10_000 ? 1 : 0)}k`;
const plain = (text = ""): string => inert(oneLine(text, 200));
const cellsOf = (parts: Parts): number => widthOf(Object.values(parts).filter(Boolean).join(SEPARATOR));

/** The parts that fit in a width. The model, the mode, the size of the context and running processes always stay. */
export function statusParts(status: Status, seconds: number | undefined, width: number): Parts {
  const { mode, thinking = "", tokens, window, cost, processes } = status;
  const [model, session, project, branch] = [
    plain(status.model),
    plain(status.session),
    plain(status.project),
    plain(status.branch),
  ];
  const share = window ? `${Math.round((tokens / window) * 100)}%` : "";
  const whole: Parts = {
    model,
    mode: `${mode} mode`,
    thinking: thinking && `thinking ${thinking}`,
    session: `session ${session}`,
    place: branch ? `${project} (${branch})` : project,
    used: `${compact(tokens)} tokens${share && ` (${share})`}`,
    cost: cost === undefined ? "" : `$${cost.toFixed(cost < 0.1 ? 3 : 2)}${status.isListPrice ? "*" : ""}`,
    processes: processes ? `${count(processes, "command")} running` : "",
    elapsed: seconds === undefined ? "" : seconds ? formatDuration(seconds * 1000) : "0s",
  };
  // These are applied in order, until the line fits.
  const savings: Partial<Parts>[] = [
    { thinking, processes: processes ? `${processes} running` : "" },
    { session, mode, used: share || compact(tokens) },
    { model: model.replace(/^.*\//, "") },
    { session: "" },
    { place: fit(branch || project, LONGEST_SHORT_BRANCH) },
    { thinking: "" },
    { place: "" },
    { elapsed: "" },
    { cost: "" },
  ];
  const parts = savings.reduce<Parts>(
    (kept, saving) => (cellsOf(kept) > width ? Object.assign(kept, saving) : kept),
    whole,
  );
  const room = width - cellsOf(parts) + widthOf(parts.model);
  return { ...parts, model: fit(parts.model, Math.max(SHORTEST_MODEL, room)) };
}
