/** Our errors, as the protocol's. */
import { RequestError } from "@agentclientprotocol/sdk";
import { NoKey, NoModel } from "../config/endpoint.ts";
import { AgentError, reportError } from "../core/errors.ts";

const CODES = { needsKey: -32000, notFound: -32002, invalid: -32602, failed: -32603 };

export const notFound = (message: string): RequestError => new RequestError(CODES.notFound, message);

function codeFor(error: unknown): number {
  if (error instanceof NoModel || error instanceof NoKey) return CODES.needsKey;
  return error instanceof AgentError && error.kind === "usage" ? CODES.invalid : CODES.failed;
}

/** An error as the editor gets it: the protocol's code, and our own words. */
export const asRequestError = (error: unknown): RequestError =>
  error instanceof RequestError ? error : new RequestError(codeFor(error), reportError(error));
