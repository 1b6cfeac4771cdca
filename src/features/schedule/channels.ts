/** Where inbox items are sent on to: a command, a webhook, and each extension that has a `delivery`. */
import { dirname } from "node:path";
import { abortable } from "../../core/abort.ts";
import { attempt } from "../../core/errors.ts";
import type { InboxItem } from "../../core/extension.ts";
import { oneLine } from "../../core/text.ts";
import { runConfigured } from "./configured-command.ts";
import type { TaskContext } from "./task.ts";

const TIMEOUT_MS = 30_000;

interface Channel {
  /** The outbox notes by this name which channels have taken an item. */
  name: string;
  send(item: InboxItem): Promise<unknown>;
}

export function channelsOf(context: TaskContext): Channel[] {
  const { runtime, config, signal } = context;
  // A setting that needs an unset variable throws when it is read, which must fail only its own channel.
  const isSet = (name: "command" | "webhook"): boolean => attempt(() => config.delivery[name] === undefined) !== true;
  const channels: Channel[] = [];
  if (isSet("command")) channels.push({ name: "command", send: (item) => toCommand(context, item) });
  if (isSet("webhook")) channels.push({ name: "webhook", send: (item) => toWebhook(context, item) });
  for (const added of runtime.features.flatMap((feature) => feature.deliveryChannels?.(runtime, config) ?? [])) {
    const send = (item: InboxItem) =>
      abortable(abortable(added.deliver(item), AbortSignal.timeout(TIMEOUT_MS)), signal);
    channels.push({ name: added.name, send });
  }
  return channels;
}

async function toCommand(context: TaskContext, { text, session }: InboxItem): Promise<void> {
  const { fault, output } = await runConfigured(context, context.config.delivery.command ?? "", {
    folder: dirname(context.runtime.paths.configFile),
    session,
    input: `${text}\n`,
  });
  if (fault) throw new Error(`it ${fault}. ${oneLine(output, 200)}`);
}

async function toWebhook({ runtime, config, signal }: TaskContext, item: InboxItem): Promise<void> {
  const { statusCode, body } = await (await runtime.connections()).request({
    url: config.delivery.webhook ?? "",
    body: JSON.stringify(item),
    timeoutMs: TIMEOUT_MS,
    signal,
  });
  // The body is not needed, but one that is never touched would hold its connection.
  for await (const _ of body) break;
  if (statusCode >= 300) throw new Error(`it answered with HTTP ${statusCode}.`);
}
