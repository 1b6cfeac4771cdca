/** The stored sessions, a page at a time. */
import type { ListSessionsRequest, ListSessionsResponse, SessionInfo } from "@agentclientprotocol/sdk";
import { createRuntime } from "../commands/create-runtime.ts";
import { listSessions } from "../commands/sessions.ts";
import { placeOf } from "../config/projects.ts";
import { AgentError } from "../core/errors.ts";
import { findPaths } from "../store/paths.ts";
import { realCwd } from "./cwd.ts";

const PAGE_ROWS = 100;

/** A row's place in the list. A count of rows would shift when a session is used or removed between two pages. */
const cursorAt = ({ updatedAt, sessionId }: SessionInfo): string => `${updatedAt} ${sessionId}`;

/** Newest first. With `cwd`, only those of its project. A session that has had no turn has no folder, and is left out. */
export async function sessionPage(
  { cwd, cursor }: ListSessionsRequest,
  configFile?: string,
): Promise<ListSessionsResponse> {
  if (cursor && !/^\d{4}-\S+Z ./.test(cursor))
    throw new AgentError("usage", "The cursor must be a nextCursor from an earlier page.");
  const paths = findPaths(process.env, configFile);
  const root = cwd ? placeOf(realCwd(cwd), paths).root : undefined;
  const runtime = createRuntime({ env: process.env, folder: root ?? paths.home, configFile });
  const { data } = await listSessions({ runtime, options: {}, front: { signal: new AbortController().signal } });
  const rows = data
    .flatMap(({ name, folder, title, updated }) =>
      folder && (!root || folder === root)
        ? { sessionId: name, cwd: cwd || folder, title: title || undefined, updatedAt: updated }
        : [],
    )
    .filter((row) => !cursor || cursorAt(row) < cursor)
    .sort((a, b) => (cursorAt(a) < cursorAt(b) ? 1 : -1));
  const last = rows.length > PAGE_ROWS ? rows[PAGE_ROWS - 1] : undefined;
  return { sessions: rows.slice(0, PAGE_ROWS), nextCursor: last && cursorAt(last) };
}
