/** `usage` is a wrong command or config; `storage` is our own state on disk. */
export type ErrorKind = "usage" | "failed" | "storage" | "busy" | "limit" | "interrupted";

/** A failure whose message is written for the person: it names the cause and the remedy. */
export class AgentError extends Error {
  readonly kind: ErrorKind;

  constructor(kind: ErrorKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

/** The message of anything thrown. */
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The system's code for an error, such as ENOENT, or "". */
export const codeOf = (error: unknown): string =>
  error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : "";

/** The action's value, or undefined if the file that it needs does not exist. */
export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** The action's value, or undefined if it throws. For work whose failure loses nothing. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
