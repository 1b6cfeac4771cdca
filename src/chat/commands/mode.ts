/** The chat's mode: Shift+Tab, /mode, and the offer of auto mode in a project's first approval. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkMode } from "../../config/options.ts";
import { keyToSaveUnder, placeOf } from "../../config/projects.ts";
import { ABOUT_MODE, MODES, type Mode } from "../../core/mode.ts";
import { writeJson } from "../../store/files.ts";
import { projectName } from "../../store/project.ts";
import type { Chat } from "../chat.ts";
import { pick } from "../dialogs/dialogs.ts";
import { printNotice } from "../transcript/print.ts";

const NEXT: Record<Mode, Mode> = { ask: "auto", auto: "read", read: "ask" };

/** Shift+Tab. */
export const cycleMode = (chat: Chat): void => chat.act.setMode(NEXT[chat.state.status.mode]);

/** /mode: by name, or from a list. It never changes the config. */
export async function chooseMode(chat: Chat, argument: string): Promise<void> {
  const list = { title: "Mode for this chat", items: MODES.map((label) => ({ label, hint: ABOUT_MODE[label] })) };
  const mode = checkMode(argument || (await pick(chat, list, MODES.indexOf(chat.state.status.mode)))?.label);
  if (!mode) return;
  chat.act.setMode(mode);
  printNotice(chat, `This chat is in ${chat.state.status.mode} mode. ${ABOUT_MODE[chat.state.status.mode]}`);
}

interface AutoOffer {
  /** Saves auto mode for the project, and goes on in it. */
  accept(): Promise<void>;
  /** Notes that the person has seen the offer, so that it is not made again. */
  settle(): void;
}

/** The offer, in a project where it has not been made and no mode has been chosen. */
export async function autoOffer(chat: Chat, folder: string | undefined): Promise<AutoOffer | undefined> {
  const { runtime, options } = chat.caller;
  if (options.mode) return undefined;
  // A config that broke during the turn must not stand in the way of the question.
  const loaded = await runtime.loadConfig().catch(() => undefined);
  if (!loaded?.project || loaded.config.mode !== "ask") return undefined;
  const { project, projectKeys, config } = loaded;
  const marker = join(runtime.paths.state, "auto-offered", `${projectName(project)}.json`);
  const isThisProject = folder !== undefined && placeOf(folder, runtime.paths).project === project;
  if (!isThisProject || projectKeys.some((key) => config.projects[key]?.mode) || existsSync(marker)) return undefined;
  return {
    settle: () => writeJson(marker, { project }),
    async accept() {
      chat.act.setMode("auto");
      const { writeConfigValues } = await import("../../commands/save-config.ts");
      const key = keyToSaveUnder(config.projects, project, runtime.paths);
      await writeConfigValues(runtime.paths.configFile, [{ path: ["projects", key, "mode"], value: "auto" }]);
      printNotice(chat, `Saved mode: auto in config.yaml, for ${key}. Shift+Tab changes the mode.`);
    },
  };
}
