/** Names from the config and the state folder. Finding them takes no lock, writes nothing and asks no server. */
import { join } from "node:path";
import { BUILT_IN_PROVIDERS } from "../../config/built-in-providers.ts";
import { DEMO } from "../../config/endpoint.ts";
import { loadConfig } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import { findSecrets } from "../../config/secrets.ts";
import { asWritten } from "../../core/as-written.ts";
import { ofKind } from "../../core/entries.ts";
import { attempt } from "../../core/errors.ts";
import { redact } from "../../core/secrets.ts";
import { namesIn } from "../../store/files.ts";
import { usageDays, usageOn } from "../../store/ledger.ts";
import { openPause, turnsBackward } from "../../store/log-turns.ts";
import {
  absolutePath,
  findPaths,
  type Paths,
  type SessionFiles,
  sessionFiles,
  sessionNames,
} from "../../store/paths.ts";
import type { Offer, Typed } from "./typed.ts";

/** Models are looked for in the end of the usage files of this many days. */
const RECENT_DAYS = 7;
const RECENT_USAGE = { maxBytes: 16 * 1024 };
const RECENT_TURNS = { maxBytes: 1024 * 1024 };

interface Lookup extends Typed {
  paths: Paths;
  /** Undefined if the config is broken. */
  config(): Promise<Config | undefined>;
}

const plain = (values: string[]): Offer[] => [...new Set(values)].map((value) => ({ value }));

const SOURCES: Record<string, (lookup: Lookup) => Offer[] | Promise<Offer[]>> = {
  session: ({ paths }) => plain(sessionNames(paths)),
  "provider/model": models,
  scope: ({ paths }) =>
    plain(namesIn(join(paths.state, "memory")).flatMap((name) => /^([^.].*)\.md$/.exec(name)?.[1] ?? [])),
  async template({ config }) {
    const agents = (await config())?.agents;
    return agents ? plain(Object.keys(agents.templates)) : [];
  },
  "pending-id": ({ paths }) =>
    sessionNames(paths).flatMap((name) => {
      const pause = openPause(sessionFiles(paths, name).log);
      return pause ? { value: pause.id, about: `in session ${name}` } : [];
    }),
  async "job-id"(lookup) {
    const { readJobs } = await import("../../features/schedule/job-files.ts");
    return masked(
      readJobs(lookup.paths.state).jobs.map(({ id, prompt }) => ({ value: id, about: prompt })),
      lookup,
    );
  },
  async "agent-id"(lookup) {
    const { agentStore } = await import("../../features/sub-agents/storage.ts");
    return plain(
      agentStore(await currentSession(lookup))
        .living()
        .map(({ id }) => id),
    );
  },
  async "turn-id"(lookup) {
    const turns = [...turnsBackward((await currentSession(lookup)).log, RECENT_TURNS)];
    const offers = turns.flatMap(({ id, entries }) =>
      ofKind(entries, "user").map((entry) => ({ value: id, about: asWritten(entry) })),
    );
    return masked(offers, lookup);
  },
};

/** The stored names for a kind of value. There are none for other kinds, or if the state cannot be read. */
export async function storedNames(kind: string, typed: Typed): Promise<Offer[]> {
  const { env } = process;
  const { config: named, session } = typed.options;
  try {
    const folder = process.cwd();
    // The shell has not yet expanded a ~ on the line.
    const paths = findPaths(env, named && absolutePath(named, folder));
    const load = async (): Promise<Config> =>
      (await loadConfig({ file: paths.configFile, env, flags: { session }, where: { folder, paths } })).config;
    let config: Promise<Config | undefined> | undefined;
    return (await SOURCES[kind]?.({ ...typed, paths, config: () => (config ??= load().catch(() => undefined)) })) ?? [];
  } catch {
    return [];
  }
}

const currentSession = async ({ paths, options, config }: Lookup): Promise<SessionFiles> =>
  sessionFiles(paths, options.session ?? (await config())?.session ?? "");

/** Without the config, its keys are unknown and cannot be masked, so the descriptions are left out. */
async function masked(offers: Offer[], lookup: Lookup): Promise<Offer[]> {
  const config = await lookup.config();
  const secrets = config && findSecrets(config, process.env);
  return offers.map(({ value, about }) => ({ value, about: secrets && redact(about, secrets) }));
}

/** Hundreds of models are known, so a provider's are offered only once the word can mean no other provider. */
async function models(lookup: Lookup): Promise<Offer[]> {
  const { word, paths } = lookup;
  const config = await lookup.config();
  const configured = Object.entries(config?.providers ?? {});
  const own = [
    ...usageDays(paths.state)
      .slice(-RECENT_DAYS)
      .flatMap((day) => [...usageOn(paths.state, day, RECENT_USAGE)].map(({ model }) => model)),
    ...configured.flatMap(([name, { prices }]) => Object.keys(prices).map((model) => `${name}/${model}`)),
    attempt(() => config?.model) ?? "",
  ];
  const providers = new Set([...configured.map(([name]) => name), ...Object.keys(BUILT_IN_PROVIDERS), DEMO]);
  const [provider, ...others] = [...providers].filter((name) => name.startsWith(word) || word.startsWith(`${name}/`));
  if (!provider || others.length) return plain([...own, ...providers]);
  const { knownModelNames } = await import("../../config/known-models.ts");
  const ofProvider = [...own, ...knownModelNames()].filter((name) => name.startsWith(`${provider}/`));
  return plain([...own, ...(ofProvider.length ? ofProvider : [provider])]);
}
