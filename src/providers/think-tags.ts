import type { Delta } from "../core/model.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/** Passes streamed text on. A <think> block at its start, which some local servers leave in, is passed on as reasoning. */
export function splitThinkTags(say: (type: Delta["type"], text: string) => void): {
  push(text: string): void;
  end(): void;
} {
  let place: "start" | "inside" | "after" | "text" = "start";
  let held = "";

  function release(type: Delta["type"], length = held.length, skip = 0): void {
    say(type, held.slice(0, length));
    held = held.slice(length + skip);
  }

  return {
    push(text) {
      held += text;
      if (place === "start") {
        const start = held.trimStart();
        if (start.startsWith(OPEN)) [place, held] = ["inside", start.slice(OPEN.length)];
        else if (!OPEN.startsWith(start)) place = "text";
      }
      if (place === "inside") {
        const end = held.indexOf(CLOSE);
        if (end < 0) return release("reasoning_delta", Math.max(0, held.length - CLOSE.length));
        release("reasoning_delta", end, CLOSE.length);
        place = "after";
      }
      if (place === "after") {
        held = held.trimStart();
        if (held) place = "text";
      }
      if (place === "text") release("text_delta");
    },
    end: () => release(place === "inside" ? "reasoning_delta" : "text_delta"),
  };
}
