/** The Agent Client Protocol: one more front end to the turn. */
import { agent, type InitializeRequest, type InitializeResponse, RequestError } from "@agentclientprotocol/sdk";
import manifest from "../../package.json" with { type: "json" };
import type { AcpFlags } from "./session.ts";
import type { Sessions } from "./sessions.ts";
import { takeStdio } from "./stdio.ts";

const SET_UP = {
  type: "terminal" as const,
  id: "setup",
  name: "Set up a model",
  description: "Opens the chat, which asks for a key or a local server. Leave it with /quit.",
  args: ["--setup"],
};

const introduce = ({ clientCapabilities }: InitializeRequest): InitializeResponse => ({
  protocolVersion: 1,
  agentInfo: { name: manifest.name, version: manifest.version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
  authMethods: clientCapabilities?.auth?.terminal ? [SET_UP] : [],
});

/** Serves an editor until it goes away or the signal aborts. When it returns, every turn has ended. */
export async function serve(flags: AcpFlags, signal: AbortSignal): Promise<void> {
  let loading: Promise<Sessions> | undefined;

  /** A handler that needs the sessions. They are loaded on first use, so that `initialize` is answered at once. */
  const handle =
    <Params, Result>(work: (sessions: Sessions, params: Params, signal: AbortSignal) => Result | Promise<Result>) =>
    async (request: { params: Params; signal: AbortSignal }): Promise<Result> => {
      loading ??= import("./sessions.ts").then(({ newSessions }) => newSessions(flags, connection.client));
      try {
        return await work(await loading, request.params, request.signal);
      } catch (error) {
        throw (await import("./errors.ts")).asRequestError(error);
      }
    };

  const connection = agent({ name: manifest.name })
    .onRequest("initialize", ({ params }) => introduce(params))
    .onRequest("authenticate", ({ params }) => {
      // The set-up has saved its result in the config, which each session reads afresh.
      if (params.methodId !== SET_UP.id)
        throw RequestError.invalidParams(undefined, `The only method is "${SET_UP.id}".`);
    })
    .onRequest(
      "session/new",
      handle((sessions, params) => sessions.create(params)),
    )
    .onRequest(
      "session/load",
      handle((sessions, params) => sessions.reopen(params, { replays: true })),
    )
    .onRequest(
      "session/resume",
      handle((sessions, params) => sessions.reopen(params, { replays: false })),
    )
    .onRequest(
      "session/list",
      handle(async (_, params) => (await import("./session-list.ts")).sessionPage(params, flags.config)),
    )
    .onRequest(
      "session/close",
      handle((sessions, { sessionId }) => sessions.close(sessionId)),
    )
    .onRequest(
      "session/prompt",
      handle((sessions, { sessionId, prompt }, stop) => sessions.get(sessionId).prompt(prompt, stop)),
    )
    .onRequest(
      "session/set_mode",
      handle(async (sessions, { sessionId, modeId }) => void (await sessions.get(sessionId).choose("mode", modeId))),
    )
    .onRequest(
      "session/set_config_option",
      handle((sessions, { sessionId, configId, value }) => sessions.get(sessionId).choose(configId, String(value))),
    )
    .onNotification(
      "session/cancel",
      handle((sessions, { sessionId }) => sessions.cancel(sessionId)),
    )
    .connect(takeStdio());

  signal.addEventListener("abort", () => connection.close());
  await connection.closed;
  await (await loading)?.closeAll();
}
