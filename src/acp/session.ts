/** One open session. It has a runtime of its own, so its folder, its grants and its MCP servers reach no other. */
import { isDeepStrictEqual } from "node:util";
import type { AgentContext, ContentBlock, McpServer, PromptResponse, SessionUpdate } from "@agentclientprotocol/sdk";
import { createRuntime } from "../commands/create-runtime.ts";
import { type TurnArguments, turnOptions } from "../commands/turn-options.ts";
import { findSecrets } from "../config/secrets.ts";
import { linkSignals } from "../core/abort.ts";
import { blobsIn } from "../store/blobs.ts";
import { turnsSinceFreshStart } from "../store/log-turns.ts";
import { sessionFiles } from "../store/paths.ts";
import type { Caller } from "../turn/caller.ts";
import { sessionOf, withSessionLock } from "../turn/session-lock.ts";
import { newApprover } from "./approval.ts";
import { costMeter } from "./cost.ts";
import { editorServers } from "./mcp-servers.ts";
import { type Choices, sessionOptions } from "./options.ts";
import { availableCommands, runPrompt } from "./prompt.ts";
import { newUpdates, type Updates } from "./updates.ts";

/** The flags of `agent acp`, which every session starts from. */
export type AcpFlags = TurnArguments & { config?: string };

/** What an editor gives each time that it opens a session. */
export interface Workspace {
  folder: string;
  mcpServers: McpServer[];
}

export interface EditorSession {
  /** True if it is open with just this folder and these servers. */
  isOpenWith(workspace: Workspace): boolean;
  isRunningPrompt(): boolean;
  choices(): Promise<Choices>;
  choose(option: string, value: string): Promise<Pick<Choices, "configOptions">>;
  /** Puts it on disk while it is empty, as an editor may go on with it in another process. */
  store(): Promise<void>;
  /** Sends the conversation since its last fresh start. */
  replay(): Promise<void>;
  /** Sends the slash commands. They are sent again after each prompt, if a skill has changed. */
  sendCommands(): Promise<void>;
  /** Runs after the prompts that came before it. */
  prompt(blocks: ContentBlock[], signal: AbortSignal): Promise<PromptResponse>;
  /** Stops the prompt that runs, and those that wait. */
  cancel(): void;
  close(): Promise<void>;
}

export async function openSession(
  id: string,
  workspace: Workspace,
  flags: AcpFlags,
  client: AgentContext,
): Promise<EditorSession> {
  const { folder, mcpServers } = workspace;
  const place = { env: process.env, folder, configFile: flags.config };
  const ownConfig = await createRuntime(place).loadConfig();
  const { servers, warnings } = editorServers(mcpServers, ownConfig);
  const runtime = createRuntime({ ...place, config: { mcp_servers: servers } });
  const closing = linkSignals();
  const options = { ...turnOptions(flags), session: id };
  const settings = sessionOptions(id, { runtime, options, front: { signal: closing.signal } }, ownConfig);
  const approve = newApprover(client, id, runtime);
  const costSoFar = costMeter(runtime.paths, id);
  let cancelling = new AbortController();
  let lastPrompt: Promise<unknown> = Promise.resolve();
  let lastUpdate: Promise<unknown> = Promise.resolve();
  /** The updates of the prompt that is running. */
  let running: Updates | undefined;
  let sentCommands: unknown;

  function send(update: SessionUpdate): void {
    // It fails only once the editor has gone, and that ends the session.
    lastUpdate = client.notify("session/update", { sessionId: id, update }).catch(() => {});
  }

  async function sendCommandsUnless(known: unknown): Promise<void> {
    const commands = await availableCommands(settings.caller());
    if (closing.signal.aborted || isDeepStrictEqual(commands, known)) return;
    sentCommands = commands;
    send({ sessionUpdate: "available_commands_update", availableCommands: commands });
  }

  async function answer(blocks: ContentBlock[], signal: AbortSignal): Promise<PromptResponse> {
    const updates = newUpdates({ folder, send, costSoFar });
    const front: Caller["front"] = {
      signal,
      diffs: true,
      onEvent: updates.show,
      approve: (request, stop) => approve(request, updates, stop),
    };
    running = updates;
    try {
      signal.throwIfAborted();
      for (const warning of warnings.splice(0)) updates.say(warning);
      const stopReason = await runPrompt({ ...settings.caller(), front }, blocks, updates);
      return { stopReason: signal.aborted ? "cancelled" : stopReason };
    } catch (error) {
      if (signal.aborted) return { stopReason: "cancelled" };
      throw error;
    } finally {
      running = undefined;
      updates.end();
      // The response does not wait for this.
      setTimeout(sendCommandsUnless, 0, sentCommands);
    }
  }

  async function replay(): Promise<void> {
    const { replayTurn, withoutOpenCalls } = await import("./replay.ts");
    const secrets = findSecrets((await runtime.loadConfig()).config, runtime.env);
    const files = sessionFiles(runtime.paths, id);
    const blobs = blobsIn(files.blobs);
    const turns = [...turnsSinceFreshStart(files.log)].filter(({ excluded }) => !excluded).reverse();
    for (const turn of turns) {
      const entries = running && turn === turns.at(-1) ? withoutOpenCalls(turn.entries) : turn.entries;
      replayTurn(entries, { folder, blobs, secrets, send });
      // Waiting for the editor saves memory, but would let a running turn's updates in between.
      if (!running) await lastUpdate;
    }
    running?.resend();
  }

  return {
    replay,
    isOpenWith: (other) => !closing.signal.aborted && isDeepStrictEqual(other, workspace),
    isRunningPrompt: () => !closing.signal.aborted && running !== undefined,
    sendCommands: () => sendCommandsUnless(undefined),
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
