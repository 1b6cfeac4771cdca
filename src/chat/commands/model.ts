/** /model, which changes the chat's own options and never the config. */
import { setTimeout as sleep } from "node:timers/promises";
import { askProviders, type Listing, PATIENCE_MS, withCurrentProvider } from "../../commands/models.ts";
import { DEMO } from "../../config/endpoint.ts";
import { abortable } from "../../core/abort.ts";
import { inert } from "../../core/text.ts";
import type { Chat } from "../chat.ts";
import { pick, waitFor } from "../dialogs/dialogs.ts";
import type { MenuItem } from "../state/state.ts";
import { printNotice } from "../transcript/print.ts";
import { changeOptions } from "./options.ts";

/** A model, or a provider that has not answered. */
type Item = MenuItem & { model?: string; awaited?: Promise<unknown> };

/** Lets the person choose among the models of every provider that is set up. */
async function pickModel(chat: Chat, listings: Listing[]): Promise<string | undefined> {
  const answers = new Map<string, Awaited<Listing["answer"]>>();
  const arrivals = listings.map(async ({ provider, answer }) => answers.set(provider, await answer));
  const told = new Set<string>();
  let awaited: Promise<unknown> = Promise.race([Promise.all(arrivals), sleep(PATIENCE_MS, true, { ref: false })]);
  while (await waitFor(chat, "Asking for the models…", (signal) => abortable(awaited, signal))) {
    for (const [provider, { models, fault = "" }] of answers) {
      if (!models.length && !told.has(provider)) printNotice(chat, `${provider} lists no models. ${fault}`, "warning");
      told.add(provider);
    }
    const items = listings.flatMap(
      ({ provider }, index): Item[] =>
        answers.get(provider)?.models.map(({ id }) => ({ label: inert(id), model: id })) ?? [
          { label: `${provider}/…`, hint: "has not answered yet; Enter waits", awaited: arrivals[index] },
        ],
    );
    const current = items.findIndex(({ model }) => model === chat.state.status.model);
    const chosen = items.length ? await pick(chat, { title: "Model for this chat", items }, current) : undefined;
    if (!chosen?.awaited) return chosen?.model;
    awaited = chosen.awaited;
  }
  return undefined;
}

async function askForModel(chat: Chat): Promise<string | undefined> {
  const asking = new AbortController();
  const listings = await askProviders({ ...chat.caller, front: { signal: asking.signal } });
  return pickModel(chat, listings).finally(() => asking.abort());
}

/** By name, or from a list. */
export async function chooseModel(chat: Chat, argument: string): Promise<void> {
  if (!argument && chat.state.status.model === DEMO) {
    await (await import("./first-run.ts")).firstRun(chat);
    return;
  }
  // A bare name means the provider in use here, which may not be the configured one.
  const model = await (argument ? withCurrentProvider(chat.caller, argument) : askForModel(chat));
  if (!model) return;
  await changeOptions(chat, { model });
  printNotice(chat, `This chat now uses ${chat.state.status.model}.`);
}
