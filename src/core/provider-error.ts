import { AgentError } from "./errors.ts";

export type ErrorClass =
  "too_large" | "retry" | "rate_limit" | "quota" | "auth" | "not_found" | "bad_request" | "network";

export interface Diagnosis {
  errorClass: ErrorClass;
  /** The server's own words. */
  detail: string;
  status?: number;
  retryable?: boolean;
  waitMs?: number;
  limitTokens?: number;
  sentTokens?: number;
}

/** A failed request to a model, sorted by what can be done about it. */
export class ProviderError extends AgentError {
  readonly diagnosis: Diagnosis;

  constructor(message: string, diagnosis: Diagnosis) {
    super("failed", message);
    this.diagnosis = diagnosis;
  }
}

/** What is known of an error, if it is a provider's. */
export const diagnosisOf = (error: unknown): Diagnosis | undefined =>
  error instanceof ProviderError ? error.diagnosis : undefined;

/** An error in these words is about reasoning that was sent back, and not about the thinking level. */
export const NAMES_REASONING =
  /signature|thinking.{0,3} block|bound to a different|encrypted|reasoning_(content|details)|of type 'reasoning'|'rs_/i;
