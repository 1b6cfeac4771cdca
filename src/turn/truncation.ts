/** Notices when a server has cut a request or a reply at the end of its window without saying so. */
import type { Reply } from "../core/model.ts";
import type { TurnParts } from "./parts.ts";
import type { Setup } from "./types.ts";

/** No text has this many bytes in a token. If the count implies more, the server has read only a part. */
const IMPLAUSIBLE_BYTES_PER_TOKEN = 10;
/** A count just below a power of two looks like a full window, so there this lower ratio is proof enough. */
const UNLIKELY_BYTES_PER_TOKEN = 6;
const SMALLEST_WINDOW = 512;

/** Warns if the tokens that the server read are too few for what was sent. */
export function warnIfTruncated({ endpoint, notify }: Setup, tokensRead: number, bytesSent: number): void {
  const fixedWindow = endpoint.contextTokens;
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
export async function windowFilledBy(
  { setup, window }: TurnParts,
  { stop, usage }: Reply,
): Promise<number | undefined> {
  const known = window.windowTokens();
  if (stop === "window") return known ?? 0;
  if (stop === "done" && usage && usage.input + usage.output === known) return known;
  if (stop !== "length" || !usage || !window.hasOlderSteps()) return undefined;
  const { reportedWindow } = await import("../providers/models.ts");
  const size =
    known ??
    (await reportedWindow(setup.endpoint, { connections: await setup.runtime.connections(), signal: setup.signal }));
  return size && usage.input + usage.output >= size * 0.99 ? size : undefined;
}
