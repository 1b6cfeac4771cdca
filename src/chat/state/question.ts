/** Which answer to a question is selected, while the person may also be typing a message. */
import type { Draft } from "../editor/draft.ts";

const TYPED_ANSWER = /^(?:([1-9])|(y|yes)|n|no(?:[,.:\s]+(.*))?)$/is;

/** The first item is yes, and the last is no. */
export interface Question {
  items: { label: string; hint?: string }[];
  /** What the arrows chose. It holds until the draft changes. */
  picked?: { index: number; draft: Draft };
  /** The draft was begun after the person had seen the question. */
  wasTypedAsAnswer?: boolean;
  /** After a message has been sent past the question, a second Enter must not answer yes. */
  hasSentMessage?: boolean;
}

/** The draft read as an answer, with the reason that followed a "no". */
export function typedAnswer(question: Question, draft: Draft): { index: number; reason?: string } | undefined {
  const [typed, number, yes, reason] = (question.wasTypedAsAnswer && TYPED_ANSWER.exec(draft.text.trim())) || [];
  return typed ? { index: number ? Number(number) - 1 : yes ? 0 : question.items.length - 1, reason } : undefined;
}

/** The index of the answer that Enter would give, or -1. */
export function selectedAnswer(question: Question, draft: Draft): number {
  if (question.picked?.draft === draft) return question.picked.index;
  return typedAnswer(question, draft)?.index ?? (draft.text || question.hasSentMessage ? -1 : 0);
}
