/** Gets an item to the person. The inbox always has it. It also waits in the outbox until every channel has taken it. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import type { InboxItem } from "../../core/extension.ts";
import { formatDuration } from "../../core/format.ts";
import { asArray, asNumber, asObject, asString, isObject } from "../../core/json.ts";
import { idsIn, readJson, writeJson } from "../../store/files.ts";
import { ifUnlocked } from "../../store/lock.ts";
import type { Runtime } from "../../turn/types.ts";
import { channelsOf } from "./channels.ts";
import { addToInbox } from "./inbox-file.ts";
import type { BackgroundTask, TaskContext } from "./task.ts";

const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 3600_000;

const outboxFolder = (state: string): string => join(state, "outbox");
const outboxFile = (state: string, id: string): string => join(outboxFolder(state), `${id}.json`);

export function deliver(context: TaskContext, item: InboxItem): void {
  addToInbox(context.runtime.paths.state, item);
  addToOutbox(context, item);
}

/** Does nothing if the config has no channel, or if the item waits there already. */
export function addToOutbox({ runtime, config }: TaskContext, item: InboxItem): void {
  const file = outboxFile(runtime.paths.state, item.id);
  const mayHaveChannels = Object.keys(config.delivery).length + config.extensions.length > 0;
  if (mayHaveChannels && !existsSync(file))
    writeJson(file, { item, config: runtime.namedConfig, done: [], failures: 0, due: Date.now() });
}

/** One task for each item that a channel of this config has not taken yet, oldest first. */
export function deliveryTasks({ paths: { state, configFile }, namedConfig }: Runtime): BackgroundTask[] {
  // Without the file there would be no channels, and the items would count as delivered.
  if (!existsSync(configFile)) return [];
  return idsIn(outboxFolder(state))
    .flatMap((id) => {
      const { item, config, due } = readJson(outboxFile(state, id));
      return config === namedConfig
        ? { id, time: Date.parse(asString(asObject(item).time)), dueAt: asNumber(due) }
        : [];
    })
    .sort((a, b) => a.time - b.time)
    .map(({ id, dueAt }) => {
      const file = outboxFile(state, id);
      const run = (context: TaskContext) => ifUnlocked(file, () => tryChannels(context, file));
      return { key: `delivery ${id}`, lane: "delivery", dueAt, run };
    });
}

async function tryChannels(context: TaskContext, file: string): Promise<void> {
  const entry = readJson(file);
  // The file is damaged, or another runner has just delivered it.
  if (!isObject(entry.item)) return rmSync(file, { force: true });
  const item = entry.item as unknown as InboxItem;
  const done = asArray(entry.done);
  const failures = asNumber(entry.failures);
  const waitMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures);
  let hasFailed = false;
  for (const { name, send } of channelsOf(context).filter((channel) => !done.includes(channel.name))) {
    try {
      await send(item);
      done.push(name);
      context.log(`${item.source}: delivered to the ${name}`);
    } catch (error) {
      hasFailed = true;
      context.log(
        `${item.source}: delivery to the ${name} failed, and is tried again in ${formatDuration(waitMs)}: ${messageOf(error)}`,
      );
    }
    // Saved after each channel, so that a crash does not repeat those that worked.
    writeJson(file, { ...entry, done, failures: failures + 1, due: Date.now() + waitMs });
  }
  if (!hasFailed) rmSync(file, { force: true });
}
