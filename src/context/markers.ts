/** Markers are the entries that change how earlier entries are shown. The log itself keeps everything whole. */
import type { Entry } from "../core/entries.ts";

const KINDS = ["summary", "pointers", "shrink", "withhold", "forget_reasoning"] as const;
export type Marker = Extract<Entry, { kind: (typeof KINDS)[number] }>;

export const isMarker = (entry: Entry): entry is Marker => KINDS.includes(entry.kind as Marker["kind"]);

/** A marker that names a model holds for that model alone. */
export const isFor = (model: string | undefined, marker: Marker): boolean =>
  marker.kind === "forget_reasoning" || !marker.model || marker.model === model;
