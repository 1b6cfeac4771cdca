/** The sessions that an editor has open, and those that it can open. A session's id is its name. */
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import {
  type AgentContext,
  type ListSessionsRequest,
  type ListSessionsResponse,
  type NewSessionRequest,
  type NewSessionResponse,
  RequestError,
  type ResumeSessionRequest,
  type SessionInfo,
} from "@agentclientprotocol/sdk";
import { createRuntime } from "../commands/create-runtime.ts";
import { listSessions } from "../commands/sessions.ts";
import { NoKey, NoModel } from "../config/endpoint.ts";
import { placeOf } from "../config/projects.ts";
import { AgentError, attempt, reportError } from "../core/errors.ts";
import { redactRemembered } from "../core/secrets.ts";
import { newId } from "../core/text.ts";
import { findPaths, sessionNames } from "../store/paths.ts";
import { projectName } from "../store/project.ts";
import { realPath } from "../store/real-path.ts";
import type { Choices } from "./options.ts";
import { type EditorSession, type Launch, openSession } from "./session.ts";

export interface Sessions {
  create(request: NewSessionRequest): Promise<NewSessionResponse>;
  reopen(request: ResumeSessionRequest, how: { replays: boolean }): Promise<Choices>;
  list(request: ListSessionsRequest): Promise<ListSessionsResponse>;
  /** Throws unless it is open. */
  get(id: string): EditorSession;
  cancel(id: string): void;
  close(id: string): Promise<void>;
  closeAll(): Promise<void>;
}

const PAGE_ROWS = 100;
const CODES = { needsKey: -32000, notFound: -32002, invalid: -32602, failed: -32603 };

/** A row's place in the list. A count of rows would shift when a session is used or removed between two pages. */
const cursorAt = ({ updatedAt, sessionId }: SessionInfo): string => `${updatedAt} ${sessionId}`;

/** An error as the editor gets it: the protocol's code, and our own words. */
export function asRequestError(error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  const isUsage = error instanceof AgentError && error.kind === "usage";
  const code = error instanceof NoModel || error instanceof NoKey ? "needsKey" : isUsage ? "invalid" : "failed";
  return new RequestError(CODES[code], redactRemembered(reportError(error)));
}

function absolute(cwd: string): string {
  if (isAbsolute(cwd)) return realPath(cwd);
  throw new AgentError("usage", `cwd must be an absolute path, and ${JSON.stringify(cwd)} is not.`);
}

function workingFolder(cwd: string): string {
  const folder = absolute(cwd);
  if (attempt(() => statSync(folder).isDirectory())) return folder;
  throw new AgentError("usage", `cwd must be a folder that exists, and ${cwd} is not.`);
}

export function newSessions(launch: Launch, client: AgentContext): Sessions {
  const opened = new Map<string, EditorSession>();
  const paths = findPaths(process.env, launch.config);

  function get(id: string): EditorSession {
    const session = opened.get(id);
    if (!session)
      throw new RequestError(CODES.notFound, `The session "${id}" is not open. Load it, or start a new one.`);
    return session;
  }

  async function open(
    id: string,
    { cwd, mcpServers = [] }: Omit<ResumeSessionRequest, "sessionId">,
    begin: (session: EditorSession) => Promise<void>,
  ): Promise<Choices> {
    const session = await openSession({ id, folder: workingFolder(cwd), mcpServers, launch, client });
    const earlier = opened.get(id);
    opened.set(id, session);
    try {
      await earlier?.close();
      const choices = await session.choices();
      await begin(session);
      // An editor drops updates for a session until it has the response.
      setTimeout(session.announce);
      return choices;
    } catch (error) {
      if (opened.get(id) === session) opened.delete(id);
      await session.close();
      throw error;
    }
  }

  return {
    get,
    async create(request) {
      const sessionId = `${projectName(placeOf(workingFolder(request.cwd), paths).root)}-${newId()}`;
      return { sessionId, ...(await open(sessionId, request, (session) => session.store())) };
    },
    reopen(request, { replays }) {
      if (!sessionNames(paths).includes(request.sessionId))
        throw new RequestError(CODES.notFound, `There is no session "${request.sessionId}". See: agent sessions`);
      return open(request.sessionId, request, async (session) => (replays ? session.replay() : undefined));
    },
    async list({ cwd, cursor }) {
      if (cursor && !/^\d{4}-\S+Z ./.test(cursor))
        throw new AgentError("usage", "The cursor must be a nextCursor from an earlier page.");
      const asked = cwd ? absolute(cwd) : undefined;
      const root = asked && placeOf(asked, paths).root;
      const runtime = createRuntime({ env: process.env, folder: asked ?? paths.home, configFile: launch.config });
      const { data } = await listSessions({ runtime, options: {}, front: { signal: new AbortController().signal } });
      const rows = data.flatMap(({ name, folder, title, updated }) =>
        folder && (!root || folder === root)
          ? { sessionId: name, cwd: cwd || folder, title: title || undefined, updatedAt: updated }
          : [],
      );
      const rest = rows
        .filter((row) => !cursor || cursorAt(row) < cursor)
        .sort((a, b) => (cursorAt(a) < cursorAt(b) ? 1 : -1));
      const last = rest.length > PAGE_ROWS ? rest[PAGE_ROWS - 1] : undefined;
      return { sessions: rest.slice(0, PAGE_ROWS), nextCursor: last && cursorAt(last) };
    },
    cancel: (id) => opened.get(id)?.cancel(),
    async close(id) {
      const session = get(id);
      await session.close();
      if (opened.get(id) === session) opened.delete(id);
    },
    closeAll: async () => void (await Promise.allSettled([...opened.values()].map((session) => session.close()))),
  };
}
