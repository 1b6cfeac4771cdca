/** One open session. It has a runtime of its own, so its folder, its grants and its MCP servers reach no other. */
import type { AgentContext, ContentBlock, McpServer, PromptResponse, SessionUpdate } from "@agentclientprotocol/sdk";
import { createRuntime } from "../commands/create-runtime.ts";
import { type TurnArguments, turnOptions } from "../commands/turn-options.ts";
import { linkSignals } from "../core/abort.ts";
import { replayer } from "../core/replay.ts";
import { turnsSinceFreshStart } from "../store/log-turns.ts";
import { sessionFiles } from "../store/paths.ts";
import type { Caller } from "../turn/caller.ts";
import { sessionOf, withSessionLock } from "../turn/session-lock.ts";
import { askEditor } from "./approval.ts";
import { editorServers } from "./mcp-servers.ts";
import { type Choices, sessionOptions } from "./options.ts";
import { availableCommands, runPrompt } from "./prompt.ts";
import { newUpdates } from "./updates.ts";

/** The flags of `agent acp`, which every session starts from. */
export type Launch = TurnArguments & { config?: string };

export interface EditorSession {
  choices(): Promise<Choices>;
  choose(option: string, value: string): Promise<Pick<Choices, "configOptions">>;
  /** Puts it on disk while it is empty, as an editor may go on with it in another process. */
  store(): Promise<void>;
  /** Sends the conversation since its last fresh start. */
  replay(): Promise<void>;
  /** Sends the slash commands. */
  announce(): Promise<void>;
  /** Runs after the prompts that came before it. */
  prompt(blocks: ContentBlock[], signal: AbortSignal): Promise<PromptResponse>;
  /** Stops the prompt that runs, and those that wait. */
  cancel(): void;
  close(): Promise<void>;
}

interface Opening {
  id: string;
  folder: string;
  mcpServers: McpServer[];
  launch: Launch;
  client: AgentContext;
}

export async function openSession({ id, folder, mcpServers, launch, client }: Opening): Promise<EditorSession> {
  const place = { env: process.env, folder, configFile: launch.config };
  const { servers, warnings } = editorServers(mcpServers, await createRuntime(place).loadConfig());
  const runtime = createRuntime({ ...place, config: { mcp_servers: servers } });
  const closing = linkSignals();
  const settings = await sessionOptions(id, {
    runtime,
    options: { ...turnOptions(launch), session: id },
    front: { signal: closing.signal },
  });
  let cancelling = new AbortController();
  let lastPrompt: Promise<unknown> = Promise.resolve();
  let lastUpdate: Promise<unknown> = Promise.resolve();

  function send(update: SessionUpdate): void {
    // It fails only once the editor has gone, and that ends the session.
    lastUpdate = client.notify("session/update", { sessionId: id, update }).catch(() => {});
  }

  async function announce(): Promise<void> {
    send({ sessionUpdate: "available_commands_update", availableCommands: await availableCommands(settings.caller()) });
  }

  async function answer(blocks: ContentBlock[], signal: AbortSignal): Promise<PromptResponse> {
    const updates = newUpdates(folder, send);
    const front: Caller["front"] = {
      signal,
      diffs: true,
      onEvent: updates.show,
      approve: (request, stop) => askEditor({ client, sessionId: id, runtime, updates }, request, stop),
    };
    try {
      signal.throwIfAborted();
      for (const warning of warnings.splice(0)) updates.say(warning);
      const stopReason = await runPrompt({ ...settings.caller(), front }, blocks, updates);
      return { stopReason: signal.aborted ? "cancelled" : stopReason };
    } catch (error) {
      if (signal.aborted) return { stopReason: "cancelled" };
      throw error;
    } finally {
      updates.end();
    }
  }

  return {
    announce,
    choices: settings.choices,
    async choose(option, value) {
      const { configOptions, modes } = await settings.choose(option, value);
      // An editor may show the mode in either form.
      if (option === "mode") {
        send({ sessionUpdate: "current_mode_update", currentModeId: modes.currentModeId });
        send({ sessionUpdate: "config_option_update", configOptions });
      }
      return { configOptions };
    },
    store: async () => withSessionLock(settings.caller(), await sessionOf(settings.caller()), () => {}),
    async replay() {
      const turns = [...turnsSinceFreshStart(sessionFiles(runtime.paths, id).log)].filter(({ excluded }) => !excluded);
      for (const { entries } of turns.reverse()) {
        const updates = newUpdates(folder, send);
        const shown = entries.filter(
          (entry) => entry.kind !== "exclude" && (entry.kind !== "pause" || entry === entries.at(-1)),
        );
        for (const event of shown.flatMap(replayer())) updates.show(event);
        updates.end();
        await lastUpdate;
      }
    },
    prompt(blocks, signal) {
      const stop = linkSignals(closing.signal, cancelling.signal, signal);
      const answered = lastPrompt.then(() => answer(blocks, stop.signal)).finally(stop.unlink);
      lastPrompt = answered.catch(() => {});
      return answered;
    },
    cancel() {
      cancelling.abort();
      cancelling = new AbortController();
    },
    async close() {
      closing.abort();
      await lastPrompt;
      await runtime.close();
    },
  };
}
