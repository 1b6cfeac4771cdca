/** How much a turn may do without asking, from the narrowest to the widest. */
export const MODES = ["read", "ask", "auto"] as const;
export type Mode = (typeof MODES)[number];

/** The narrowest of the modes that are given. */
export const narrowest = (first: Mode, ...others: (Mode | undefined)[]): Mode =>
  MODES.find((mode) => mode === first || others.includes(mode)) ?? first;

export const ABOUT_MODE: Record<Mode, string> = {
  read: "Read mode changes nothing.",
  ask: "Ask mode asks before each change and command.",
  auto: "Auto mode changes files in the working folder and runs sandboxed commands without asking, apart from secrets, .git and .agents.",
};
