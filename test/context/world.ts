// A seeded world for the context window: a log, a model server with limits of its own, and a turn loop, in one process.
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readHistory } from "../../src/context/history.ts";
import { isMarker } from "../../src/context/markers.ts";
import { openWindow } from "../../src/context/window.ts";
import { ProviderError } from "../../src/core/provider-error.ts";
import { lastRound, standIns } from "../../src/core/rounds.ts";
import { findUndo } from "../../src/features/checkpoints/find-undo.ts";
import { diagnose } from "../../src/providers/diagnose.ts";
import { wireRequest } from "../../src/providers/wire-request.ts";
import { turnsBackward } from "../../src/store/log-turns.ts";
import { forgetSkipsBy, readSkip, writeSkip } from "../../src/store/skip.ts";
import { endpointFor } from "../support/endpoint.js";
import { jsonLines } from "../support/sandbox.js";
import { PROTOCOLS, readRequest } from "../support/wire.js";

export const MODEL = "custom/m";
export const POISON = "xyzzy";
const TOOLS = [{ name: "work", description: "Works.", parameters: { type: "object" } }];

export function randomFrom(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    const more = mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61));
    return ((more ^ (more >>> 14)) >>> 0) / 2 ** 32;
  };
  return {
    chance: (share) => next() < share,
    between: (least, most) => least + Math.floor(next() * (most - least + 1)),
    pick: (list) => list[Math.floor(next() * list.length)],
  };
}

export function newWorld(folder, random) {
  const files = { log: join(folder, "history.jsonl"), skip: join(folder, "history.skip") };
  for (const file of Object.values(files)) rmSync(file, { force: true });
  const protocol = random.pick(PROTOCOLS);
  const window = random.pick([4096, 6000, 9000, 16_000]);
  const world = {
    files,
    window,
    /** How the window becomes known. */
    told: random.pick(["config", "numbers", "nothing"]),
    isCompacting: random.chance(0.75),
    triggerTokens: random.pick([80_000, 80_000, 5000]),
    keepTokens: random.pick([20_000, 1200]),
    mostImages: random.pick([0, 2, 99]),
    copies: new Map(),
    notices: [],
    summaries: [],
    recordedSummaries: 0,
    sizeRefusals: 0,
    /** How many markers have been recorded. */
    steps: 0,
    failsSummaries: false,

    /** The request as the server reads it. Throws if a strict server would call it malformed. */
    read(request) {
      const { body } = wireRequest(request, endpointFor({ protocol, caching: false }));
      const seen = readRequest(protocol, JSON.parse(body));
      const text = seen.messages
        .map((each) => `${each.text}${each.calls?.map((call) => call.arguments) ?? ""}`)
        .join("\n");
      return { ...seen, body, text, tokens: Math.ceil(Buffer.byteLength(body) / 4) };
    },

    /** The server's verdict: undefined, or what is made of its error. */
    refusalOf(seen) {
      const refuse = (status, message) => diagnose(status, { error: { message } });
      if (seen.tokens > window) {
        world.sizeRefusals++;
        const numbers = `prompt is too long: ${seen.tokens} tokens > ${window} maximum`;
        return refuse(400, world.told === "nothing" ? "The conversation is too long" : numbers);
      }
      const images = seen.messages.reduce((sum, message) => sum + (message.images ?? 0), 0);
      if (seen.body.includes(POISON) || images > world.mostImages) return refuse(random.pick([400, 403, 422]), "No.");
      return undefined;
    },

    append: (...entries) => appendFileSync(files.log, jsonLines(entries)),

    /** A window on the log as it is, as a new process would open it. One that `onlyLooks` changes nothing. */
    open({ currentTurn, onlyLooks, withoutSkip, ...changes } = {}) {
      const record = (...entries) => {
        if (!onlyLooks) world.append(...entries);
        world.steps += entries.filter(isMarker).length;
        world.recordedSummaries += entries.filter(({ kind }) => kind === "summary").length;
        opened.add(entries);
      };
      const opened = openWindow(
        {
          model: MODEL,
          protocol,
          isStandingModel: true,
          contextTokens: world.told === "config" ? window : undefined,
          toolOutputBytes: 32_768,
          triggerTokens: world.triggerTokens,
          keepTokens: world.keepTokens,
          isCompacting: world.isCompacting,
          isCaching: true,
          request: { system: "Be helpful. ".repeat(100), tools: TOOLS },
          lastingTools: [],
          reminders: [],
          currentTurn,
          ...changes,
        },
        {
          skip: withoutSkip ? {} : { ...readSkip(files.skip, MODEL), ...(onlyLooks && { learnt: undefined }) },
          readHistory: (skip) => readHistory(files.log, { model: MODEL, skip }),
          writeSkip: (skip) => onlyLooks || writeSkip(files.skip, MODEL, skip),
          record,
          notify: (_, text) => world.notices.push(text),
          loadImage: () => ({ mediaType: "image/png", base64: "AAAA".repeat(1200) }),
          pathOfCopy: (name) => `/output/${name}`,
          saveCopies: (copies) => copies.map(([name, text]) => world.copies.set(`/output/${name}`, text)),
          async askForSummary(request) {
            const refusal = world.failsSummaries ? diagnose(500, "Down.") : world.refusalOf(world.read(request));
            if (refusal) throw new ProviderError(refusal.detail, refusal);
            const text = `<summary ${world.summaries.length}>`;
            world.summaries.push(text);
            return { parts: [{ kind: "assistant", text: text.padEnd(500, " gist") }], stop: "done" };
          },
        },
      );
      return { window: opened, record };
    },

    /** Results for the calls that a crash left open. */
    repairs() {
      const [last] = turnsBackward(files.log);
      return standIns(lastRound(last?.entries ?? []));
    },

    /** Returns the id of the turn that was undone. */
    undo() {
      world.append(...world.repairs());
      const [found] = findUndo(files, []);
      if (found) world.append(found.marker);
      if (found) forgetSkipsBy(files.skip, found.id);
      return found?.id;
    },

    reasoning: (text) => ({
      kind: "reasoning",
      text,
      model: MODEL,
      protocol,
      native: {
        chat: { field: "reasoning_content" },
        anthropic: { signature: "signed" },
        responses: { type: "reasoning", summary: [], encrypted_content: text },
      }[protocol],
    }),
  };
  return world;
}
