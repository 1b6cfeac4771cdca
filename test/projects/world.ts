import { readdirSync } from "node:fs";
import { join } from "node:path";
import { sandbox } from "../support/test-sandbox.js";

/** A sandbox with two repositories of one name, and a worktree inside the first. */
export async function withProjects(settings = {}) {
  const files = {
    "a/shop/.git/HEAD": "",
    "a/shop/src/x": "",
    "a/shop/tree/.git": "gitdir: ../.git/worktrees/tree",
    "b/shop/.git/HEAD": "",
  };
  const box = await sandbox({ ...settings, files });
  return {
    ...box,
    runIn: (folder, ...args) => box.run(args, { cwd: box.path(folder) }),
    sessions: () => readdirSync(join(box.home, "sessions")).sort(),
  };
}
