// Counts the kills by where they landed, which is judged from evidence afterwards and never from where they were aimed.

/** A storm that has not hit each of these has proved too little. */
export const PHASES = [
  "before the turn",
  "model request",
  "summary request",
  "snapshot before a command",
  "command",
  "snapshot after a command",
  "file edit",
  "agent steer",
  "undo, half done",
  "redo, half done",
];
/** What else must have been going on at some kill. */
const CIRCUMSTANCES = ["a background command ran", "a steering message waited"];

export function newTally() {
  const zeros = (names) => Object.fromEntries(names.map((name) => [name, 0]));
  const [phases, circumstances] = [zeros(PHASES), zeros(CIRCUMSTANCES)];
  return {
    phases,
    circumstances,
    count(phase, ...others) {
      phases[phase] = (phases[phase] ?? 0) + 1;
      for (const other of others) if (other) circumstances[other]++;
    },
    total: () => Object.values(phases).reduce((sum, count) => sum + count),
    missed: () => Object.entries({ ...phases, ...circumstances }).flatMap(([name, count]) => (count ? [] : name)),
  };
}
