/** Asks for approval on the controlling terminal, which is there also when stdin and stdout are pipes. */

import { closeSync, openSync, writeSync } from "node:fs";
import { abortable, sleep } from "../core/abort.ts";
import { describeRequest } from "../core/describe.ts";
import { attempt } from "../core/errors.ts";
import type { Approval, ApprovalRequest, FrontEnd } from "../core/events.ts";
import { inert } from "../core/text.ts";
import { detailLines, plainStyles, wantsColour } from "./style.ts";

const TYPE_AHEAD_MS = 50;
/** The "no" of "no, use ls" is dropped from the reason. That of "no tests please" is part of its meaning. */
const LEADING_NO = /^(?:n\s+|no?\s*(?:[,.:;!]+\s*|$))/i;

/** The approval function, or undefined if this process has no terminal. */
export function terminalApproval(): FrontEnd["approve"] {
  const terminal = attempt(() => openSync("/dev/tty", "r+"));
  if (terminal === undefined) return undefined;
  closeSync(terminal);
  return ask;
}

async function ask(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const lock = await (await import("./terminal-lock.ts")).lockTerminal(signal);
  return askAlone(request, signal).finally(lock.release);
}

async function askAlone(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const { ReadStream } = await import("node:tty");
  const output = openSync("/dev/tty", "w");
  const input = new ReadStream(openSync("/dev/tty", "r"));
  try {
    // What was typed before the question appeared must not answer it, so it is read and dropped.
    // Raw mode makes a half-typed line readable too.
    input.setRawMode(true).resume();
    await sleep(TYPE_AHEAD_MS, signal);
    input.setRawMode(false);
    writeSync(output, question(request));
    const line = new Promise<string>((resolve) =>
      input.once("data", (bytes) => resolve(`${bytes}`)).once("end", () => resolve("")),
    );
    const answer = (await abortable(line, signal)).trim();
    if (/^y(es)?$/i.test(answer)) return { approved: true };
    return { approved: false, reason: answer.replace(LEADING_NO, "") || undefined };
  } finally {
    attempt(() => input.setRawMode(false));
    input.destroy();
    closeSync(output);
  }
}

function question(request: ApprovalRequest): string {
  const { detail, isDiff, reason } = request;
  const styles = plainStyles(wantsColour(process.env));
  const { bold, dim } = styles;
  const body = detailLines(detail, isDiff ? styles : undefined).join("\n");
  const prompt = request.title ? `Go ahead? ${dim("[y or n]")}` : `Allow? ${dim("[y, n, or a reason for no]")}`;
  return `\r\x1b[K${bold(describeRequest(request))}. ${dim(inert(reason))}\n${body}\n${prompt} `;
}
