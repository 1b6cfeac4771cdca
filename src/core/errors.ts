import { redactRemembered } from "./secrets.ts";

/** `usage` means a wrong command or config. `storage` means that our own state on disk cannot be used. */
export type ErrorKind = "usage" | "failed" | "storage" | "busy" | "limit" | "interrupted";

/** How a reply ended before it was whole. */
export type EarlyStop = "cut_off" | "refused";

/** A failure whose message is written for the person: it names the cause and the remedy. */
export class AgentError extends Error {
  readonly kind: ErrorKind;
  readonly stop?: EarlyStop;

  constructor(kind: ErrorKind, message: string, stop?: EarlyStop) {
    super(message);
    this.kind = kind;
    this.stop = stop;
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

/** True if the person has asked for stack traces and a line for each request. */
export const isDebugging = (env: Record<string, string | undefined>): boolean => env.AGENT_DEBUG === "1";

/** The system's own codes, such as EACCES, name a cause outside the program. Node's, such as ERR_INVALID_URL, do not. */
const isExpected = (error: unknown): boolean => error instanceof AgentError || /^E(?!RR_)[A-Z]/.test(codeOf(error));

/**
 * What the person is told of an error that ends a command or a turn, with secrets masked.
 * With AGENT_DEBUG=1, its stack goes to stderr.
 */
export function reportError(error: unknown): string {
  const isTraced = isDebugging(process.env);
  if (isTraced && error instanceof Error) {
    // The message is left out, as the caller prints it.
    const frames = error.stack?.replace(error.message, "").match(/^ {4}at .*/gm) ?? [];
    process.stderr.write(`debug: ${[error.name, ...frames].join("\n")}\n`);
  }
  const message = redactRemembered(messageOf(error));
  if (isExpected(error)) return message;
  const trace = isTraced ? "that AGENT_DEBUG=1 has printed" : "that you get by running it again with AGENT_DEBUG=1";
  return `Unexpected error: ${message}\nThis is a bug in turnlog, unless an extension caused it. Please report it with the stack trace ${trace}.`;
}
