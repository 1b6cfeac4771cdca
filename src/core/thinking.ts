export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

/** What a person may choose. `default` leaves the level to the provider, even if a lower layer of the config sets one. */
export const THINKING_CHOICES = ["default", ...THINKING_LEVELS] as const;
export type ThinkingChoice = (typeof THINKING_CHOICES)[number];

export const levelOf = (choice?: ThinkingChoice): ThinkingLevel | undefined =>
  choice === "default" ? undefined : choice;
