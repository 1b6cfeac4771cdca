import { describeCalls, howToAnswer } from "../core/describe.ts";
import { localTime } from "../core/format.ts";
import type { Caller, Report } from "../turn/caller.ts";
import { findPauses } from "../turn/resume.ts";

/** `pending`: the turns that wait for approval, in every session unless one is named. */
export function showPending({ runtime, options }: Caller): Report {
  const data = findPauses(runtime.paths, options.session).map(({ id, session, time, calls, settings }) => ({
    id,
    session,
    time,
    folder: settings.folder,
    calls,
  }));
  const shown = data.map(
    ({ id, session, time, folder, calls }) =>
      `${id}  session ${session}, ${localTime(time)}, in ${folder}\n${describeCalls(calls)}\n${howToAnswer(id)}`,
  );
  return { data, text: shown.join("\n\n") || "Nothing waits for approval." };
}
