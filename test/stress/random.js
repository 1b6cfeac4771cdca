/** A function that gives whole numbers below a limit, the same ones for the same seed. */
export function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}
