/** A project's turns may lie in the session `default`, from a time when the folder had no session of its own. */
import { ofKind } from "../core/entries.ts";
import { attempt } from "../core/errors.ts";
import { blocksBackward, parseLine } from "../store/log-reader.ts";
import { sessionFiles } from "../store/paths.ts";
import { projectOf } from "../store/project.ts";
import { realPath } from "../store/real-path.ts";
import type { Setup } from "./types.ts";

type Start = Pick<Setup, "runtime" | "options" | "config" | "project" | "sourceOf" | "notify">;

/** Tells the person how to reach those turns, once in each process. Call it only while the session is empty. */
export function pointToEarlierTurns({ runtime, project, config, sourceOf, options, notify }: Start): void {
  if (!project || options.history === false || sourceOf(["session"]) !== "default") return;
  const { paths, warnings } = runtime;
  const text = `This project now has its own session, "${config.session}". Its earlier turns are in "default". To read them: agent history --session default. To go on there: agent --session default`;
  if (warnings.has(text)) return;
  if (!attempt(() => holdsTurnsOf(project, sessionFiles(paths, "default").log, realPath(paths.home)))) return;
  warnings.add(text);
  notify("warning", text);
}

function holdsTurnsOf(project: string, log: string, home: string): boolean {
  const opening = JSON.stringify(project).slice(0, -1);
  for (const { bytes } of blocksBackward(log)) {
    if (!bytes.includes(opening)) continue;
    const lines = bytes
      .toString()
      .split("\n")
      .filter((line) => line.includes(opening));
    const entries = lines.map(parseLine).filter((entry) => typeof entry === "object");
    if (ofKind(entries, "user").some(({ folder }) => folder && projectOf(folder, home) === project)) return true;
  }
  return false;
}
