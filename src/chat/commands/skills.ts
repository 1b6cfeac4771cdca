import type { Chat } from "../chat.ts";

/** Reads the skills afresh. While the config is broken the earlier ones stay, and a turn reports the fault. */
export async function refreshSkills(chat: Chat): Promise<void> {
  const { skillCommands } = await import("../../features/skills/commands.ts");
  chat.act.setSkills(await skillCommands(chat.caller).catch(() => chat.state.skills));
}
