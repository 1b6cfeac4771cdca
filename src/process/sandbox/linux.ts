/** The sandbox on Linux, which is bubblewrap with a seccomp filter. */
import { accessSync, constants, realpathSync } from "node:fs";
import { release } from "node:os";
import { isAbsolute, join } from "node:path";
import { attempt } from "../../core/errors.ts";
import type { Environment } from "../../core/tool.ts";
import { isInAny } from "../../store/path-lists.ts";
import { childrenOf, descendantsOf, innerPidOf } from "../process-tree.ts";
import { systemFoldersFirst } from "../search-path.ts";
import { mountFlags } from "./mounts.ts";
import type { SandboxPolicy } from "./policy.ts";
import { seccompFilter } from "./seccomp.ts";
import type { System } from "./system.ts";

const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--new-session", "--die-with-parent", "--cap-drop", "ALL", "--seccomp", "3", "--chdir", "/"],
];

/** The first bwrap in the folders, apart from one that a project ships or that a command could have written. */
export function findBubblewrap(folders: string[], { folder, temporary, write }: SandboxPolicy): string | undefined {
  const untrusted = [folder, temporary, ...write].filter((path) => path !== "/");
  const programIn = (place: string): string | undefined => {
    const path = realpathSync(join(place, "bwrap"));
    accessSync(path, constants.X_OK);
    return [path, realpathSync(place)].some((each) => isInAny(each, untrusted)) ? undefined : path;
  };
  return folders.filter(isAbsolute).flatMap((place) => attempt(() => programIn(place)) ?? [])[0];
}

/** `kernel` is the kernel's release, which tells WSL 1 from WSL 2. */
export function linuxRemedy(complaint: string, kernel: string): string {
  if (kernel.endsWith("-Microsoft"))
    return "WSL 1 has no namespaces. Convert the distribution with `wsl --set-version NAME 2`.";
  if (/RTM_NEW|[ug]id map/.test(complaint))
    return "AppArmor probably restricts bubblewrap, as on Ubuntu 24.04. Install apparmor-profiles, copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d/, and load it with `sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`.";
  if (/namespace|mount proc|pivot_root|make \/ slave/.test(complaint))
    return "Allow user namespaces. In Docker, start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`. Elsewhere, see that the sysctl user.max_user_namespaces is not 0.";
  return "See that bubblewrap is version 0.8 or newer, and that `bwrap --unshare-all --ro-bind / / true` works.";
}

export const linux = (env: Environment): System => ({
  hasOwnLoopback: true,
  usesMounts: true,
  confine(policy, own) {
    const program = findBubblewrap(systemFoldersFirst(env), policy);
    if (!program)
      return {
        fault: "bubblewrap is not installed.",
        remedy: "Install your system's bubblewrap package, for example with `sudo apt install bubblewrap`.",
      };
    const filter = seccompFilter(process.arch, policy.unixSockets);
    if (!filter)
      return { fault: `There is no sandbox for ${process.arch} processors.`, remedy: "Use an x64 or arm64 machine." };
    const network = policy.network ? [] : ["--unshare-net"];
    const coverFor = (file: string): string => own.cover(policy.standIns?.[file]);
    return { program, filter, args: [...ISOLATION, ...network, ...mountFlags(policy, env.HOME, coverFor), "--"] };
  },
  remedyFor: (complaint) => linuxRemedy(complaint, release()),
  pidFinder(launcher) {
    // No command has run yet, so the broker is the last in the line of bubblewrap's processes.
    const broker = descendantsOf(launcher).at(-1) ?? launcher;
    return async (claimed) => childrenOf(broker).findLast((pid) => innerPidOf(pid) === claimed);
  },
});
