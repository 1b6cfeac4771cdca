/** Checks the `cwd` of a request. The SDK takes any text for it. */
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { AgentError, attempt } from "../core/errors.ts";
import { realPath } from "../store/real-path.ts";

export function realCwd(cwd: string): string {
  if (isAbsolute(cwd)) return realPath(cwd);
  throw new AgentError("usage", `cwd must be an absolute path, and ${JSON.stringify(cwd)} is not.`);
}

export function existingCwd(cwd: string): string {
  const folder = realCwd(cwd);
  if (attempt(() => statSync(folder).isDirectory())) return folder;
  throw new AgentError("usage", `cwd must be a folder that exists, and ${cwd} is not.`);
}
