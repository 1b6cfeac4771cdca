/** Decides whether a call may run. */
import type { JsonObject } from "../core/json.ts";
import { effectOf, type Tool } from "../core/tool.ts";
import { toolPath } from "../store/paths.ts";
import { holdsSecrets, isFreeToRead, type Places } from "./places.ts";

export interface Verdict {
  decision: "allow" | "ask" | "deny";
  reason: string;
  /** Narrow rules that would allow such calls. */
  rules?: string[];
}

export interface Policy {
  places: Places;
}

const ALLOW: Verdict = { decision: "allow", reason: "" };

/** The verdict on one call. */
export async function judge(tool: Tool, args: JsonObject, { places }: Policy): Promise<Verdict> {
  const effect = effectOf(tool);
  const subject = tool.subject?.(args);
  const path = subject && "path" in subject ? toolPath(subject.path, places.folder) : undefined;
  if (effect === "internal" || (effect === "read" && (!path || isFreeToRead(path, places)))) return ALLOW;
  return { decision: "ask", reason: effect === "read" ? "It reads outside the working folder." : "It has effects." };
}

/** True for a real path that a search must pass over. */
export const isHidden = (path: string, { places }: Policy): boolean => holdsSecrets(path, places);
