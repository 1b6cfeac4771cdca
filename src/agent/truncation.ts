import type { Reply } from "../core/model.ts";
import { type Turn, windowOf } from "./state.ts";

/** No text is sparser than this, so a count that is lower means that the server read only a part. */
const IMPLAUSIBLE_BYTES_PER_TOKEN = 10;
/** Less is enough to tell where the count stops just short of a usual window. */
const UNLIKELY_BYTES_PER_TOKEN = 6;
const SMALLEST_WINDOW = 512;

/** Warns if the tokens that the server read are too few for what was sent. */
export function warnIfTruncated({ fixedWindow, endpoint, notify }: Turn, tokensRead: number, bytesSent: number): void {
  const endsAtUsualWindow = tokensRead > 2 ** Math.ceil(Math.log2(tokensRead)) * 0.98;
  const isCut = fixedWindow
    ? tokensRead >= fixedWindow * 0.99 && tokensRead <= fixedWindow
    : tokensRead >= SMALLEST_WINDOW &&
      tokensRead < bytesSent / (endsAtUsualWindow ? UNLIKELY_BYTES_PER_TOKEN : IMPLAUSIBLE_BYTES_PER_TOKEN);
  if (!isCut) return;
  const remedy = fixedWindow
    ? "Send less, or give the server a larger window."
    : `Set providers.${endpoint.provider}.context_tokens to its window.`;
  notify("warning", `The server seems to have cut the request to ${tokensRead} tokens without saying so. ${remedy}`);
}

/** For a reply cut short by the window and not by the output limit: the window, or 0 if its size is unknown. */
export async function windowFilledBy(turn: Turn, { stop, usage }: Reply): Promise<number | undefined> {
  if (stop === "window") return windowOf(turn) ?? 0;
  const known = windowOf(turn);
  if (stop === "done" && usage && usage.input + usage.output === known) return known;
  if (stop !== "length" || !usage || !turn.history.turns.length) return undefined;
  const { reportedWindow } = await import("../providers/models.ts");
  const window =
    known ??
    (await reportedWindow(turn.endpoint, { connections: await turn.runtime.connections(), signal: turn.signal }));
  return window && usage.input + usage.output >= window * 0.99 ? window : undefined;
}
