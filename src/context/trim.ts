/** How much history to keep after a request proved too large. */

export interface Rejection {
  /** The bytes of the earlier turns that were sent, and of everything else. */
  historyBytes: number;
  fixedBytes: number;
  /** Tokens per byte, as last measured. */
  density: number;
  limitTokens?: number;
  sentTokens?: number;
  /** An earlier trim in this step went by numbers, and was not enough. */
  missedBefore?: boolean;
}

/** The bytes of history to keep: about half the room, so that the next turns fit too. Always less than was sent. */
export function historyAllowance(rejection: Rejection): number {
  const { historyBytes, fixedBytes, limitTokens, sentTokens } = rejection;
  const sentBytes = historyBytes + fixedBytes;
  const density = sentTokens ? sentTokens / sentBytes : rejection.density;
  const numbersExplainIt = limitTokens !== undefined && sentBytes * density > limitTokens;
  if (!numbersExplainIt) return historyBytes / 2;
  const roomTokens = limitTokens - fixedBytes * density;
  // The newest text is denser than the average said. No text has more tokens than bytes, so this much must fit.
  if (rejection.missedBefore) return Math.min(roomTokens / 2 / density, roomTokens * 0.9);
  return roomTokens / 2 / density;
}
