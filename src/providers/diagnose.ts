/** Sorts a server's error into a class. Neither the status nor any one word is reliable, so the order of the tests matters. */

import { asNumber, asObject, asString, isObject } from "../core/json.ts";
import type { Diagnosis, ErrorClass } from "../core/provider-error.ts";
import { oneLine } from "../core/text.ts";

type Headers = Record<string, string | string[] | undefined>;

const QUOTA =
  /insufficient_quota|credit.balance|spend_limit|usage limits?|insufficient (balance|credits|funds)|more credits|PerDay/i;
const RATE = /per.?min|\b[TR]PM\b|rate.?limit|throttl/i;
const OUTPUT_LIMIT =
  /max_(completion_|output_|new_)?tokens[`'"]?( is too large|:? \d+ >| must be (less|at most|<=) .{0,60}(output|completion))|at most \d+ (completion|output) tokens/i;
/** The output limit that we sent is too high. That means an overflow only if the message also counts the input. */
const OUTPUT_FIELD_LIMIT =
  /max_(completion_|output_|new_)?tokens[`'"]?[^.+]{0,30}(must|should|cannot|may not) (be|not|exceed)/i;
const COUNTS_INPUT = /\+ ?`?max_|(input|prompt|inputs`) (tokens|length)/i;
const BAD_KEY =
  /(invalid|incorrect|missing|expired).{0,12}(api.?key|token\b)|api.?key.{0,12}(invalid|not valid|expired)|authentication/i;
const NO_MODEL = /model_not_found|model.{0,80}(not found|not exist)|(invalid|unknown|no such|not a valid) model/i;
const TRANSIENT =
  /overloaded|api_error|server_error|unavailable|timeout|timed out|too long|internal.?(server.?)?error/i;
const PERMANENT = /not supported|does not support|failed to parse|requires --jinja/i;
const NO_TOOLS =
  /(not|n't) support (tools|tool (use|call)|function.?call)|\b(tools|tool (use|calling)|function.?calling)\W{0,2} (is |are )?(not |un)supported(?! (with|in|when|for (this|the) (req|end)))|no endpoints found that support tool use|requires --(jinja|enable-auto-tool-choice)/i;
const OVERFLOW = new RegExp(
  [
    "context.?(length|window|size|limit)|exceed_context|n_ctx|max_model_len|max_seq_len",
    "request_too_large|too.many.(prompt.|input.)?tokens|token.limit.exceeded|range of input length",
    "(prompt|input|messages?|request|conversation|payload|entity|history).{0,40}too.(long|large|big)",
    "(prompt|input|messages|request|tokens?).{0,60}(exceed|longer than|greater than|more than|over).{0,40}(max|limit|length|context|allowed)",
    "exceed.{0,40}(token|context)|maximum (prompt|input|sequence) length|reduce the length|tokens.{0,30}must be <=",
  ].join("|"),
  "i",
);
/** With a status of 500 or more, only these words mean an overflow, because trimming would hide any other fault. */
const PLAIN_OVERFLOW = /context.?(length|window|size)|(prompt|input) is too long/i;
const NO_OVERFLOW = /deadline|(took|taking) too long|image (exceeds|is too)/i;
/** A number with another unit says nothing about the window. */
const NOT_TOKENS =
  /\b[\d.]+ ?([kmg]i?b|(kilo|mega|giga)?bytes?|char(acter)?s|images?|pixels|px|items|messages|tools)\b/gi;
const LIMIT_WORDINGS = [
  /"n_ctx":(\d+)/,
  /context limit: \d+ \+ \d+ > (\d+)/,
  /(\d+) maximum/,
  /(?:context|prompt|input|sequence) (?:length|size|window|limit)(?: is| of)?(?: only)?[ :(]+(\d+)/,
  /(?:limit(?: of| is|:)?|allowed|maximum(?: of| is)?|must be <=|should be \[1,) \(?(\d+)/,
];
const SENT_WORDINGS = [
  /"n_prompt_tokens":(\d+)/,
  /(\d+)(?: tokens)?(?: \+ \d+)? > \d+/,
  /(\d+) (?:in the messages|of text input|`inputs` tokens)/,
  /(?:resulted in|contains|first|request has|count \(|request \(|input \() ?(\d+)/,
];

/** What kind of error a status and body describe. Status 200 is an error inside a stream. */
export function diagnose(status: number, body: unknown, headers: Headers = {}): Diagnosis {
  const outer = asObject(Array.isArray(body) ? body[0] : body);
  const error = isObject(outer.error) ? outer.error : outer;
  const said =
    [error.message, outer.error, outer.detail, body].map(asString).find(Boolean) ?? JSON.stringify(body ?? "");
  const cause = asString(asObject(error.metadata).raw);
  const detail = oneLine(cause ? `${said}: ${cause}` : said, 600);
  // `failed_generation` is left out because it is the model's own text, which could hold any words.
  const all = `${detail} ${JSON.stringify({ ...error, message: undefined, failed_generation: undefined }).slice(0, 4000)}`;
  const code = status === 200 ? asNumber(error.status_code) || asNumber(error.code) || status : status;

  const errorClass = classOf(code, all);
  const diagnosis: Diagnosis = { errorClass, detail, status: code };
  if (errorClass === "too_large") {
    const digits = all.replace(/(?<=\d),(?=\d{3}\b)/g, "").replace(NOT_TOKENS, "");
    return {
      ...diagnosis,
      limitTokens: firstNumber(digits, LIMIT_WORDINGS),
      sentTokens: firstNumber(digits, SENT_WORDINGS),
    };
  }
  const [, allowed, requested] = /Limit:? (\d+), Requested:? (\d+)/.exec(all) ?? [];
  const mayPass = errorClass === "retry" || (errorClass === "rate_limit" && !(Number(requested) > Number(allowed)));
  const advice = headers["x-should-retry"];
  return { ...diagnosis, retryable: advice ? advice === "true" : mayPass, waitMs: askedWait(headers, all) };
}

function classOf(status: number, text: string): ErrorClass {
  if (status === 402 || (QUOTA.test(text) && !/PerMinute/.test(text))) return "quota";
  if (status === 429 || RATE.test(text)) return "rate_limit";
  if (
    status === 401 ||
    (status === 403 && !/moderat|flagged|policy/i.test(text)) ||
    (status < 500 && BAD_KEY.test(text))
  )
    return "auth";
  if (OUTPUT_LIMIT.test(text) || (OUTPUT_FIELD_LIMIT.test(text) && !COUNTS_INPUT.test(text))) return "bad_request";
  const overflow = status >= 500 || status === 408 ? PLAIN_OVERFLOW : OVERFLOW;
  if (status === 413 || (overflow.test(text) && !NO_OVERFLOW.test(text))) return "too_large";
  if (status === 404 || NO_MODEL.test(text)) return "not_found";
  // Groq fails the request when the model writes a bad call, and the next try may well be good.
  if (/tool_use_failed/.test(text)) return "retry";
  if (PERMANENT.test(text)) return "bad_request";
  if (status === 408 || status === 409 || status >= 500) return "retry";
  return status === 200 && TRANSIENT.test(text) ? "retry" : "bad_request";
}

function firstNumber(text: string, wordings: RegExp[]): number | undefined {
  return wordings.map((wording) => Number(wording.exec(text)?.[1])).find((number) => number > 0);
}

function askedWait(headers: Headers, text: string): number | undefined {
  const after = String(headers["retry-after"]);
  const inBody = /(?:retryDelay":"|try again in )([\d.]+)s/.exec(text)?.[1];
  const waits = [
    Number(headers["retry-after-ms"]),
    Number(after) * 1000,
    Date.parse(after) - Date.now(),
    Number(inBody) * 1000,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** True if the model takes no tools at all, so that leaving content out of the request cannot help. */
export const refusesTools = ({ errorClass, detail }: Diagnosis): boolean =>
  (errorClass === "bad_request" || errorClass === "not_found") && NO_TOOLS.test(detail);
