/**
 * The one owner of what a model is shown. It is told of new entries and of refusals, and does no network I/O.
 * docs/architecture.md lists the promises that it keeps, and a property test checks each of them.
 */
import { type Entry, ofKind } from "../core/entries.ts";
import type { NoticeTopic } from "../core/events.ts";
import { count, grouped } from "../core/format.ts";
import type { ModelRequest } from "../core/model.ts";
import { type Diagnosis, ProviderError } from "../core/provider-error.ts";
import { newCapacity } from "./capacity.ts";
import { newCompactor } from "./compactor.ts";
import { showConversation } from "./conversation.ts";
import { bytesOfItems, isQuestionOf, unseenRound } from "./cuts.ts";
import { describeChanges } from "./describe.ts";
import { newMeasure, prefaceOf, systemPromptOf } from "./measure.ts";
import { toMessages } from "./messages.ts";
import type { WindowPorts, WindowSettings } from "./settings.ts";
import { MOST_BYTES_PER_TOKEN } from "./size.ts";
import { oldImages, type Trial, trialsFor } from "./trials.ts";
import { copiesIn, pointersIn, showsInstructions, type View } from "./view.ts";

/** A quarter of the window, at a cautious three bytes a token. */
const OUTPUT_BYTES_PER_WINDOW_TOKEN = 3 / 4;
const MOST_SIZE_REFUSALS = 12;
/** A reply that ran into the end of the window is paid for, unlike a refusal, so there are few such tries. */
const MOST_OVERFLOWS = 2;

interface ContextReport {
  /** What the messages are made of, in bytes. */
  parts: [name: string, bytes: number][];
  density: number;
  tokens: number;
  window?: number;
  triggerTokens: number;
  keepTokens: number;
  pointers: number;
  isTrimmed: boolean;
}

export interface ContextWindow {
  /** The offsets of the damaged lines that were read and that no warning has named yet. */
  damagedLines(): number[];
  /** Takes in entries that were appended to the log. */
  add(entries: Entry[]): void;
  /** The next request, with room made for it. Throws if it cannot be made to fit. */
  nextRequest(): Promise<ModelRequest>;
  /** True while the request only tests what the server will take. */
  isTrial(): boolean;
  /** The server took the last request, so what was changed for it is recorded. Returns its size in bytes. */
  accepted(): number;
  /** The server refused the last request. True if there is another to try. */
  refused(diagnosis: Diagnosis): boolean;
  /** There is more in the request than the question and the newest results. */
  hasOlderSteps(): boolean;
  /** The last reply ran into the end of the window. True if a request with less can be tried. */
  overflowed(window: number | undefined, sentTokens: number | undefined): boolean;
  /** Summarises the older turns, and returns how many there were. */
  compactNow(): Promise<number>;
  /** How much of one tool's output may be shown. */
  outputBytes(): number;
  /** How much of the window one text may take, whatever the limit on tool output is. */
  mostBytesOfOneText(): number;
  /** True if these instructions are shown with a result. */
  showsInstructions(text: string): boolean;
  windowTokens(): number | undefined;
  report(): ContextReport;
}

export function openWindow(settings: WindowSettings, ports: WindowPorts): ContextWindow {
  const { model, protocol, callIds, lastingTools } = settings;
  const history = ports.readHistory(ports.skip);
  const capacity = newCapacity(settings, ports.skip, history.usages);
  const { turn, round = 0, facts } = ports.skip;
  const start = history.stoppedAt === "skip" && turn ? { turn, round, facts } : undefined;
  const viewer = { model, protocol, lastingTools, pathOf: ports.pathOfCopy };
  const shown = showConversation(history, start, settings.currentTurn, viewer);
  const measure = newMeasure(settings, capacity, shown);
  const room = { shown, measure, model, density: capacity.density, pathOfCopy: ports.pathOfCopy };
  const compactor = newCompactor(room, capacity, history, settings, ports);
  const told = new Set<string>();
  const savedCopies = new Set<string>();
  /** What has happened since the server last accepted a request. */
  let attempt: Attempt = { sizeRefusals: 0, followsFailure: history.lastTurnFailed };

  async function nextRequest(): Promise<ModelRequest> {
    attempt.before ??= shown.view();
    const images = oldImages(shown.view(), shown.currentTurn());
    if (images) shown.propose(images);
    await compactor.makeRoom();
    const view = attempt.trial ? shown.view(attempt.trial.marker) : shown.view();
    const bytes = measure.bytesOf(view);
    const { sent, tooLarge } = attempt;
    if (tooLarge && sent && bytes >= sent.bytes) throw cannotFit(tooLarge);
    attempt.tooLarge = undefined;
    checkConfiguredWindow(bytes);
    const request = {
      ...settings.request,
      system: systemPromptOf(view, settings),
      messages: toMessages(
        view.items.map(({ step }) => step),
        { callIds, model: protocol === "chat" ? model : undefined, loadImage: ports.loadImage },
        prefaceOf(view),
      ),
    };
    attempt.sent = { request, view, bytes };
    return request;
  }

  /** Some servers cut a long request without a word, so one that is over the configured window is not left to them. */
  function checkConfiguredWindow(bytes: number): void {
    const window = settings.contextTokens;
    const tokens = Math.ceil(bytes * capacity.density());
    if (!window || tokens <= window) return;
    const sizes = `about ${grouped(tokens)} tokens, and the window of ${model} is ${grouped(window)}`;
    if (bytes / MOST_BYTES_PER_TOKEN > window) throw cannotFit({ errorClass: "too_large", detail: `it has ${sizes}` });
    ports.notify("warning", `The request has ${sizes}. The server may cut it without saying so.`);
  }

  /** A long turn makes room again and again, and the person needs to hear of each way only once. */
  function notifyOnce(topic: NoticeTopic, text: string): void {
    // Notices that differ only in their numbers and plurals are of one kind.
    const kind = text.replace(/[\d,]+|s\b/g, "");
    if (topic !== "compaction" || !told.has(kind)) ports.notify(topic, text);
    told.add(kind);
  }

  function accepted(): number {
    const { sent, before, trial, cause } = attempt;
    attempt = { sizeRefusals: 0 };
    if (!sent || !before) return 0;
    const { markers, start: moved } = shown.takeProposals();
    if (trial) markers.push(trial.marker);
    if (markers.length) ports.record(...markers);
    const unsaved = copiesIn(sent.view).filter(({ name }) => !savedCopies.has(name));
    if (unsaved.length) ports.saveCopies(unsaved.map(({ name, text }) => [name, text]));
    for (const { name } of unsaved) savedCopies.add(name);
    compactor.accepted(sent, moved);
    if (markers.length || moved)
      for (const [topic, text] of describeChanges(before, sent.view, markers, model)) notifyOnce(topic, text);
    if (trial)
      ports.notify(
        "warning",
        `${model} refused a request (${cause}), and took it without ${trial.what}. The log keeps everything.`,
      );
    return sent.bytes;
  }

  function refused(diagnosis: Diagnosis): boolean {
    const { sent } = attempt;
    if (!sent) return false;
    const { errorClass, status, retryable, limitTokens } = diagnosis;
    const isAboutSize =
      errorClass === "too_large" || (errorClass === "rate_limit" && !retryable && attempt.followsFailure);
    // A limit on bytes is met by leaving out images, which count for few tokens.
    const isAboutImages =
      errorClass === "not_found" || (isAboutSize && !limitTokens && imageBytesIn(sent.request) > sent.bytes);
    // A failing server usually has a fault of its own, so the content is suspected only the second time.
    const maySpare =
      isAboutImages ||
      errorClass === "bad_request" ||
      status === 403 ||
      (errorClass === "retry" && (status ?? 500) === 500 && attempt.followsFailure);
    if (maySpare && nextTrial(diagnosis, Boolean(isAboutImages))) return true;
    if (!isAboutSize || ++attempt.sizeRefusals > MOST_SIZE_REFUSALS) return false;
    // Images that made no difference are back in the next request, which must not count as growth.
    if (isAboutImages) attempt.sent = { ...sent, bytes: measure.bytesOf(shown.view()) };
    capacity.refused(sent.bytes, diagnosis);
    attempt.tooLarge = diagnosis;
    return true;
  }

  function nextTrial({ detail }: Diagnosis, isAboutImages: boolean): boolean {
    attempt.cause ??= detail;
    attempt.trials ??= trialsFor({
      view: shown.view(),
      model,
      current: shown.currentTurn(),
      end: shown.end(),
      isAboutImages,
      isRepeated: Boolean(attempt.followsFailure),
      sizeOf: (image) => ports.loadImage(image)?.base64.length ?? 0,
      detail,
    });
    attempt.trial = attempt.trials.shift();
    return attempt.trial !== undefined;
  }

  function hasOlderSteps(): boolean {
    const { items } = shown.view();
    const newest = unseenRound(items);
    return items.some((item) => item !== newest && !isQuestionOf(shown.currentTurn(), item));
  }

  const mostBytesOfOneText = (): number =>
    Math.max(256, Math.floor((capacity.window() ?? Number.POSITIVE_INFINITY) * OUTPUT_BYTES_PER_WINDOW_TOKEN));

  return {
    damagedLines: () => history.damaged,
    add(entries) {
      shown.add(entries);
      for (const usage of ofKind(entries, "usage")) {
        capacity.counted(usage);
        compactor.saveLearnt();
      }
    },
    nextRequest,
    isTrial: () => attempt.trial !== undefined,
    accepted,
    refused,
    hasOlderSteps,
    overflowed(window, sentTokens) {
      const { sent } = attempt;
      if (!sent || !hasOlderSteps() || ++attempt.sizeRefusals > MOST_OVERFLOWS) return false;
      capacity.overflowed(sent.bytes, window, sentTokens);
      return true;
    },
    compactNow: compactor.compactNow,
    outputBytes: () => Math.min(settings.toolOutputBytes, mostBytesOfOneText()),
    mostBytesOfOneText,
    showsInstructions: (text) => showsInstructions(shown.view(), text),
    windowTokens: capacity.window,
    report() {
      const view = shown.view();
      const density = capacity.density();
      const { trigger, keep } = measure.thresholds();
      return {
        parts: [
          ["summary", Buffer.byteLength(prefaceOf({ ...view, start: undefined }))],
          [count(new Set(view.items.map((item) => item.turn)).size, "turn"), bytesOfItems(view.items)],
        ],
        density,
        tokens: Math.ceil(measure.bytesOf(view) * density),
        window: capacity.window(),
        triggerTokens: Math.round(trigger * density),
        keepTokens: Math.min(settings.keepTokens, Math.round(keep * density)),
        pointers: pointersIn(view).size,
        isTrimmed: history.stoppedAt !== undefined,
      };
    },
  };
}

interface Attempt {
  /** The view before any room was made. */
  before?: View;
  sent?: { request: ModelRequest; view: View; bytes: number };
  sizeRefusals: number;
  /** The turn before failed too, and nothing has been accepted since. */
  followsFailure?: boolean;
  /** Set while the last refusal was for size, so that the next request has to be smaller. */
  tooLarge?: Diagnosis;
  /** What is being done without, what is left to try, and the server's first complaint. */
  trial?: Trial;
  trials?: Trial[];
  cause?: string;
}

const imageBytesIn = ({ messages }: ModelRequest): number =>
  messages
    .flatMap((message) =>
      message.role === "tool"
        ? message.results.flatMap(({ images }) => images)
        : message.role === "user"
          ? message.images
          : [],
    )
    .reduce((sum, { base64 }) => sum + base64.length, 0);

const cannotFit = (diagnosis: Diagnosis): ProviderError =>
  new ProviderError(
    `This turn does not fit the model's context, even with no earlier turns (${diagnosis.detail}). Send less, or use a model or server with a larger window.`,
    diagnosis,
  );
