/** How much a turn may do without asking, from the narrowest to the widest. */
export const MODES = ["read", "ask", "auto"] as const;
export type Mode = (typeof MODES)[number];

/** The narrowest of the modes that are given. */
export const narrowest = (first: Mode, ...others: (Mode | undefined)[]): Mode =>
  MODES.find((mode) => mode === first || others.includes(mode)) ?? first;
