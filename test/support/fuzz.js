/** Settings for fast-check: fixed in `npm test`, and larger with a fresh seed in `npm run stress`. */
export const fuzz = (runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: runs * Number(process.env.FUZZ_SCALE ?? 1),
});
