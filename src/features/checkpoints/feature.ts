/** Snapshots around commands, as a feature of a turn. A turn that runs no command loads none of it. */
import { idsIn } from "../../store/files.ts";
import { runningIn } from "../../store/paths.ts";
import type { Feature } from "../../turn/types.ts";

export const checkpointsFeature: Feature = {
  contribute(setup) {
    if (setup.options.history === false) return undefined;
    return {
      async onStart({ changeLog }) {
        if (changeLog && idsIn(runningIn(setup.files)).length)
          await (await import("./command-changes.ts")).recoverChanges(setup.runtime, changeLog);
      },
      async aroundCall(tool, { changeLog }, run) {
        const isCovered =
          tool.name === "shell" && setup.mode() !== "read" && (setup.project || setup.mode() === "auto");
        if (!isCovered || !changeLog) return run();
        return (await import("./command-changes.ts")).withSnapshots(setup, changeLog, run);
      },
    };
  },
};
