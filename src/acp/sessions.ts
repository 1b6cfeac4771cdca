/** The sessions that an editor has open. A session's id is its name. */
import type {
  AgentContext,
  NewSessionRequest,
  NewSessionResponse,
  ResumeSessionRequest,
} from "@agentclientprotocol/sdk";
import { placeOf } from "../config/projects.ts";
import { AgentError } from "../core/errors.ts";
import { newId } from "../core/text.ts";
import { findPaths, sessionNames } from "../store/paths.ts";
import { projectName } from "../store/project.ts";
import { existingCwd } from "./cwd.ts";
import { notFound } from "./errors.ts";
import type { Choices } from "./options.ts";
import { type AcpFlags, type EditorSession, openSession, type Workspace } from "./session.ts";

export interface Sessions {
  create(request: NewSessionRequest): Promise<NewSessionResponse>;
  /** A session that is open with the same folder and servers goes on as it is, with its turn and its grants. */
  reopen(request: ResumeSessionRequest, how: { replays: boolean }): Promise<Choices>;
  /** Throws unless it is open. */
  get(id: string): EditorSession;
  cancel(id: string): void;
  close(id: string): Promise<void>;
  closeAll(): Promise<void>;
}

/** What a request does with its session before it is answered. */
type FirstStep = (session: EditorSession) => Promise<void> | undefined;

const workspaceOf = ({ cwd, mcpServers = [] }: Omit<ResumeSessionRequest, "sessionId">): Workspace => ({
  folder: existingCwd(cwd),
  mcpServers,
});

async function present(session: EditorSession, firstStep: FirstStep): Promise<Choices> {
  const choices = await session.choices();
  await firstStep(session);
  // An editor drops updates for a session until it has the response.
  setTimeout(session.sendCommands);
  return choices;
}

export function newSessions(flags: AcpFlags, client: AgentContext): Sessions {
  const opened = new Map<string, EditorSession>();
  const paths = findPaths(process.env, flags.config);
  let hasEditorGone = false;

  function get(id: string): EditorSession {
    const session = opened.get(id);
    if (!session) throw notFound(`The session "${id}" is not open. Load it, or start a new one.`);
    return session;
  }

  async function close(id: string, session: EditorSession): Promise<void> {
    await session.close();
    if (opened.get(id) === session) opened.delete(id);
  }

  async function open(id: string, workspace: Workspace, firstStep: FirstStep): Promise<Choices> {
    const session = await openSession(id, workspace, flags, client);
    // Things may have changed during that wait. The new session has started nothing yet, so it can just be dropped.
    if (hasEditorGone) throw new AgentError("interrupted", "The editor has gone.");
    const earlier = opened.get(id);
    if (earlier?.isOpenWith(workspace)) return present(earlier, firstStep);
    if (earlier?.isRunningPrompt())
      throw new AgentError(
        "busy",
        `The session "${id}" is running a turn with another folder or other MCP servers. Wait for that turn, or cancel it.`,
      );
    opened.set(id, session);
    try {
      await earlier?.close();
      return await present(session, firstStep);
    } catch (error) {
      await close(id, session);
      throw error;
    }
  }

  return {
    get,
    async create(request) {
      const workspace = workspaceOf(request);
      const sessionId = `${projectName(placeOf(workspace.folder, paths).root)}-${newId()}`;
      return { sessionId, ...(await open(sessionId, workspace, (session) => session.store())) };
    },
    reopen(request, { replays }) {
      const { sessionId } = request;
      if (!sessionNames(paths).includes(sessionId))
        throw notFound(`There is no session "${sessionId}". See: agent sessions`);
      return open(sessionId, workspaceOf(request), (session) => (replays ? session.replay() : undefined));
    },
    cancel: (id) => opened.get(id)?.cancel(),
    close: (id) => close(id, get(id)),
    async closeAll() {
      hasEditorGone = true;
      await Promise.allSettled([...opened.values()].map((session) => session.close()));
    },
  };
}
