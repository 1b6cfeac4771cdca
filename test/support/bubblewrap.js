import { spawnSync } from "node:child_process";

/** Whether the sandbox can start on this machine. */
export const hasBubblewrap =
  spawnSync("bwrap", "--unshare-all --ro-bind / / --proc /proc true".split(" ")).status === 0;
