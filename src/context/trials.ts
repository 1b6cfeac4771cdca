/**
 * What a request can do without when a server refuses it for a reason that is not size.
 * An error's wording cannot be trusted, so the trials go from the smallest loss to the largest.
 */
import type { ImageRef, Place, WithholdEntry } from "../core/entries.ts";
import { count } from "../core/format.ts";
import { NAMES_REASONING } from "../core/provider-error.ts";
import { summaryKey } from "../core/summaries.ts";
import { isQuestionOf, placeOf } from "./cuts.ts";
import type { Item } from "./items.ts";
import type { Marker } from "./markers.ts";
import type { View } from "./view.ts";

export interface Trial {
  marker: Marker;
  /** What is left out, for the person. */
  what: string;
}

interface Refusal {
  view: View;
  model: string;
  current?: string;
  /** The place after the last item. */
  end: Place;
  /** Only images can be the cause. */
  isAboutImages: boolean;
  /** The turn before failed too, so that words may go if the model has never accepted them. */
  isRepeated: boolean;
  /** The server's words. They decide only the order, which saves requests where they are plain. */
  detail: string;
  sizeOf(image: ImageRef): number;
}

const MOST_SINGLE_IMAGES = 3;
/** Images are sent again with every request. Once one is this many rounds old, all but the newer ones go. */
const OLDEST_IMAGE_ROUNDS = 20;
const NEWER_IMAGE_ROUNDS = 8;

/** An answer about a picture that the model never saw would be a wrong answer, so the question's own images stay. */
const spareImages = (items: Item[], current: string | undefined): ImageRef[] =>
  items.flatMap((item) => {
    const { step } = item;
    if (step.kind === "round") return step.calls.flatMap(({ result }) => result?.images ?? []);
    return step.kind === "user" && !isQuestionOf(current, item) ? (step.images ?? []) : [];
  });

const blobsOf = (images: ImageRef[]): string[] => [...new Set(images.map(({ blob }) => blob))];

/** The marker that takes old images out of the requests, if that is due. */
export function oldImages({ items }: View, current: string | undefined): WithholdEntry | undefined {
  const rounds = items.filter(({ step }) => step.kind === "round");
  const imagesBefore = (item?: Item): ImageRef[] =>
    spareImages(items.slice(0, item ? items.indexOf(item) : 0), current);
  const newer = rounds.at(-NEWER_IMAGE_ROUNDS);
  if (!newer || !imagesBefore(rounds.at(-OLDEST_IMAGE_ROUNDS)).length) return undefined;
  return { kind: "withhold", before: placeOf(newer), images: blobsOf(imagesBefore(newer)) };
}

/** The trials in order. None is the same as an earlier one, and each leaves something out. */
export function trialsFor(refusal: Refusal): Trial[] {
  const { view, model, current, end } = refusal;
  const { items } = view;
  const lastAccepted = (by?: string): number =>
    items.findLastIndex(
      ({ step }) =>
        step.kind === "round" && step.usage && !step.usage.refused && (by ?? step.usage.model) === step.usage.model,
    );
  // A reply is sent back only with the next request, so the last accepted round is itself still untried.
  const untried = items.slice(Math.max(0, lastAccepted(model)));
  const images = spareImages(items, current);
  const trial = (what: string, fields: Partial<WithholdEntry>): Trial => ({
    what,
    marker: { kind: "withhold", model, before: end, ...fields },
  });
  const trials = imageChoices(images, spareImages(untried, current), refusal.sizeOf).map((some) =>
    trial(count(blobsOf(some).length, "image"), { images: blobsOf(some) }),
  );
  if (refusal.isAboutImages) return distinct(trials);

  const roundsOf = (some: Item[]) => some.flatMap(({ step }) => (step.kind === "round" ? step : []));
  if (roundsOf(items).some(({ parts }) => parts.some(({ native }) => native)))
    trials.splice(NAMES_REASONING.test(refusal.detail) ? 0 : trials.length, 0, {
      what: "its earlier reasoning",
      marker: { kind: "forget_reasoning" },
    });
  const acting = roundsOf(untried).filter(({ calls }) => calls.length);
  const from = untried[0] && placeOf(untried[0]);
  const everyImage = images.length ? blobsOf(images) : undefined;
  const traffic = ["results", "commentary", "arguments"] as const;
  if (acting.some(({ parts }) => parts.some(({ kind }) => kind === "assistant")))
    trials.push(trial("its latest commentary", { from, parts: ["commentary"] }));
  if (acting.length)
    trials.push(
      trial("the text of its latest calls", { from, parts: ["commentary", "arguments"] }),
      trial("the latest tool results", { from, parts: ["results"] }),
      trial("the latest calls and their results", { from, parts: [...traffic], images: everyImage }),
    );
  if (!refusal.isRepeated) return distinct(trials);

  if (items[0] && roundsOf(items).some(({ calls }) => calls.length))
    trials.push(
      trial("all earlier calls and their results", {
        from: placeOf(items[0]),
        parts: [...traffic],
        images: everyImage,
      }),
    );
  // Words count as accepted once any model has taken them, or where another program wrote the log.
  const newest = items[lastAccepted()];
  const words = newest && { from: placeOf(newest), parts: [...traffic, "words" as const], images: everyImage };
  if (words && newest.turn !== current) trials.push(trial("the latest answer and what followed it", words));
  if (view.summary) trials.push(trial("the summary", { ...words, summary: summaryKey(view.summary) }));
  return distinct(trials);
}

/** The sets of images to try without. The cause may be too many images, one bad image, or a model that sees none. */
function imageChoices(all: ImageRef[], untried: ImageRef[], sizeOf: Refusal["sizeOf"]): ImageRef[][] {
  const accepted = all.slice(0, all.length - untried.length);
  const largest = untried.toSorted((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MOST_SINGLE_IMAGES);
  return [
    accepted.slice(0, untried.length),
    ...largest.map((image) => [image]),
    accepted.length ? untried : [],
    all.slice(0, Math.floor(all.length / 2)),
    all,
  ].filter((some) => some.length);
}

const distinct = (trials: Trial[]): Trial[] => [
  ...new Map(trials.map((each) => [JSON.stringify(each.marker), each])).values(),
];
