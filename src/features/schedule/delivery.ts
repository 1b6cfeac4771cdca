/** Gets an item to the person. The inbox always has it; each other channel is tried until it succeeds. */

import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { abortable } from "../../core/abort.ts";
import { attempt, messageOf } from "../../core/errors.ts";
import type { InboxItem } from "../../core/extension.ts";
import { formatDuration } from "../../core/format.ts";
import { asArray, asNumber, asObject, asString, isObject } from "../../core/json.ts";
import { oneLine } from "../../core/text.ts";
import { idsIn, readJson, writeJson } from "../../store/files.ts";
import { ifUnlocked } from "../../store/lock.ts";
import type { Runtime } from "../../turn/types.ts";
import { runConfigured } from "./configured-command.ts";
import { addToInbox } from "./inbox-file.ts";
import type { BackgroundTask, TaskContext } from "./task.ts";

const TIMEOUT_MS = 30_000;
const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 3600_000;

type Channel = (item: InboxItem) => Promise<unknown>;

const outboxFolder = (state: string): string => join(state, "outbox");
const outboxFile = (state: string, id: string): string => join(outboxFolder(state), `${id}.json`);

/** Puts an item in the inbox, and in the outbox if there may be somewhere else to send it. */
export function deliver(context: TaskContext, item: InboxItem): void {
  addToInbox(context.runtime.paths.state, item);
  post(context, item);
}

/** Queues an item that is in the inbox already for the other channels. */
export function post({ runtime, config }: TaskContext, item: InboxItem): void {
  const file = outboxFile(runtime.paths.state, item.id);
  const hasChannels = Object.keys(config.delivery).length + config.extensions.length > 0;
  if (hasChannels && !existsSync(file))
    writeJson(file, { item, config: runtime.namedConfig, done: [], failures: 0, due: Date.now() });
}

/** One task for each item that a channel of this config has not taken yet, oldest first. */
export function deliveryTasks({ paths: { state, configFile }, namedConfig }: Runtime): BackgroundTask[] {
  const waiting = idsIn(outboxFolder(state)).map((id) => ({
    id,
    file: outboxFile(state, id),
    entry: readJson(outboxFile(state, id)),
  }));
  const timeOf = ({ entry }: (typeof waiting)[number]): number => Date.parse(asString(asObject(entry.item).time));
  return waiting
    .filter(({ entry }) => entry.config === namedConfig && existsSync(configFile))
    .sort((a, b) => timeOf(a) - timeOf(b))
    .map(({ id, file, entry }) => ({
      key: `delivery ${id}`,
      lane: "delivery",
      dueAt: asNumber(entry.due),
      run: (context) => ifUnlocked(file, () => tryChannels(context, file)),
    }));
}

async function tryChannels(context: TaskContext, file: string): Promise<void> {
  const entry = readJson(file);
  const item = isObject(entry.item) ? (entry.item as unknown as InboxItem) : undefined;
  const done = asArray(entry.done);
  const waitMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** asNumber(entry.failures));
  let hasFailed = false;
  for (const [name, channel] of channelsOf(context)) {
    if (!item || done.includes(name)) continue;
    try {
      await channel(item);
      done.push(name);
      context.log(`${item.source}: delivered to the ${name}`);
    } catch (error) {
      hasFailed = true;
      context.log(
        `${item.source}: delivery to the ${name} failed, and is tried again in ${formatDuration(waitMs)}: ${messageOf(error)}`,
      );
    }
    writeJson(file, { ...entry, done, failures: asNumber(entry.failures) + 1, due: Date.now() + waitMs });
  }
  if (!hasFailed) rmSync(file, { force: true });
}

function channelsOf(context: TaskContext): [string, Channel][] {
  const { runtime, config, signal } = context;
  // A value that needs an unset variable throws when it is read, which must fail only its own channel.
  const { delivery } = config;
  const isSet = (name: keyof typeof delivery): boolean => attempt(() => delivery[name] === undefined) !== true;
  const channels: [string, Channel][] = [];
  if (isSet("command")) channels.push(["command", async (item) => toCommand(context, delivery.command ?? "", item)]);
  if (isSet("webhook")) channels.push(["webhook", async (item) => toWebhook(context, delivery.webhook ?? "", item)]);
  for (const added of runtime.features.flatMap((feature) => feature.deliveryChannels?.(runtime, config) ?? [])) {
    channels.push([
      added.name,
      (item) => abortable(abortable(added.deliver(item), AbortSignal.timeout(TIMEOUT_MS)), signal),
    ]);
  }
  return channels;
}

async function toCommand(
  context: TaskContext,
  command: string | string[],
  { text, session }: InboxItem,
): Promise<void> {
  const { fault, output } = await runConfigured(context, command, {
    folder: dirname(context.runtime.paths.configFile),
    session,
    input: `${text}\n`,
  });
  if (fault) throw new Error(`it ${fault}. ${oneLine(output, 200)}`);
}

async function toWebhook({ runtime, signal }: TaskContext, url: string, item: InboxItem): Promise<void> {
  const { statusCode, body } = await (await runtime.connections()).request({
    url,
    body: JSON.stringify(item),
    timeoutMs: TIMEOUT_MS,
    signal,
  });
  for await (const _ of body) break;
  if (statusCode >= 300) throw new Error(`it answered with HTTP ${statusCode}.`);
}
