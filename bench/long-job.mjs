// The long job whose bill is measured: which commands a scripted model runs, and what they print.
import { shellCallFor } from "./peers.mjs";

export const COMMANDS = 400;
export const TASK = "Find out why the importer drops rows, mend it, and check your work step by step.";
export const ANSWER = "The importer is mended, and every check passes.";

const TEN_SIZES = [400, 1500, 300, 12_000, 800, 3000, 200, 20_000, 600, 5000];
const LINE = "the importer read a batch of rows, checked each field against the schema, and wrote it out\n";
const SUMMARY = ["Goal", "Standing instructions", "Decisions", "Files changed", "What was found", "Next steps"]
  .map((heading) => `## ${heading}\n${`- In src/importer.ts, ${LINE}`.repeat(4)}`)
  .join("\n")
  .padEnd(3000, ` ${LINE}`);

/** Numbers between 0 and 1 that are the same on every run (the Park-Miller generator). */
function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Most outputs are a few hundred bytes, and a few are 100 kB. A quarter of the rounds make two to five calls. */
function heavyTailedRounds() {
  const random = seededRandom(20_270_102);
  const size = () => Math.min(100_000, Math.round(300 / random() ** 1.4) - 240);
  const sizes = Array.from({ length: COMMANDS }, size);
  const rounds = [];
  while (sizes.length) rounds.push(sizes.splice(0, random() < 0.25 ? 2 + Math.floor(random() * 4) : 1));
  return rounds;
}

/** Each mix is a list of rounds, and a round lists the sizes of its commands' outputs in bytes. */
export const MIXES = {
  "ten sizes": Array.from({ length: COMMANDS }, (_, index) => [TEN_SIZES[index % TEN_SIZES.length]]),
  "heavy tail": heavyTailedRounds(),
};

/** What each command prints. An output starts with its number, so no two are alike. */
export const outputsOf = (rounds) => rounds.flat().map((size, index) => `${index + 1}: `.padEnd(size, LINE).trimEnd());

/** The working folder. `sh step N` prints output N, and notes in `ran` that it did. */
export const filesFor = (outputs) => ({
  step: 'echo "$1" >>ran; cat "out/$1"\n',
  ran: "",
  ...Object.fromEntries(outputs.map((output, index) => [`out/${index + 1}`, output])),
});

/** A request for a summary either offers no tools, or repeats the last request and adds a message that asks for one. */
export function asksForSummary({ tools, messages, input }) {
  const { role, content } = (messages ?? input).at(-1);
  const text = typeof content === "string" ? content : content?.[0]?.text;
  return !tools?.length || (role === "user" && text?.startsWith("[Write the summary"));
}

/** The model. It keeps its own place in the job, so nothing that an agent leaves out of a request can move it. */
export function scriptedModel(rounds) {
  const left = [...rounds];
  let number = 0;
  return (body) => {
    if (asksForSummary(body)) return { text: SUMMARY };
    const round = left.shift();
    if (!round) return { text: ANSWER };
    return {
      text: `That looks right so far. Next I will run step ${number + 1} and read what it prints.`,
      calls: round.map(() => shellCallFor(body, `sh step ${++number}`)),
    };
  };
}
