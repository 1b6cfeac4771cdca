const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPINNER_MS = 120;

/** The spinner's character at a time. */
export function spinnerAt(now: number): string {
  return FRAMES.charAt(Math.floor(now / SPINNER_MS) % FRAMES.length);
}
