/** The sandbox on macOS, which is sandbox-exec with a profile that denies by default. */
import { dirname } from "node:path";
import { isInAny } from "../../store/path-lists.ts";
import { askPs } from "../../store/process-info.ts";
import type { SandboxPolicy } from "./policy.ts";
import type { System } from "./system.ts";
import { MACOS_FOLDERS } from "./system-folders.ts";

/** No Apple Events and no Launch Services: either could start an application outside the sandbox. */
const BASE = `(version 1)
(deny default)
(allow process-fork process-exec sysctl-read ipc-posix-sem file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.trustd.agent"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))`;
const LOOPBACK = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;
const NETWORK = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket (socket-domain AF_SYSTEM))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))`;
const UNIX_SOCKETS = `(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local unix-socket))
(allow network-outbound (remote unix-socket))`;

const foldersAbove = (path: string): string[] => (path === "/" ? [] : [dirname(path), ...foldersAbove(dirname(path))]);

/** The arguments of sandbox-exec. Paths are parameters, so that no name can change the profile. */
export function seatbeltArgs(policy: SandboxPolicy, node: string, pipes: string): string[] {
  const { folder, temporary, read, write, readOnly, hidden } = policy;
  const paths: string[] = [];
  const rules = (rule: string, list: string[], match = "subpath"): string[] =>
    [...new Set(list)].map((path) => `(${rule} (${match} (param "P${paths.push(path) - 1}")))`);
  // The last rule that matches holds.
  const profile = [
    BASE,
    policy.network ? NETWORK : LOOPBACK,
    ...(policy.unixSockets ? [UNIX_SOCKETS] : []),
    ...rules("allow file-read* file-map-executable", [...MACOS_FOLDERS, node, folder, temporary, ...read, ...write]),
    ...rules("allow file-write*", [temporary, ...write]),
    ...rules("deny file-write*", readOnly),
    ...rules("deny file-read* file-write*", hidden),
    ...rules("allow file-read* file-write*", isInAny(temporary, hidden) ? [temporary] : []),
    ...rules("allow file-write-data", [pipes]),
    // Otherwise a command could move a protected file away from its name.
    ...rules("deny file-write-unlink", [...readOnly, ...hidden].flatMap(foldersAbove), "literal"),
  ];
  return ["-p", profile.join("\n"), ...paths.flatMap((path, index) => ["-D", `P${index}=${path}`]), "--"];
}

export const macos: System = {
  hasOwnLoopback: false,
  usesMounts: false,
  confine: (policy, { pipes }) => ({
    program: "/usr/bin/sandbox-exec",
    args: seatbeltArgs(policy, process.execPath, pipes),
  }),
  remedyFor: () => "Start the agent outside any other sandbox, as macOS cannot put one inside another.",
  pidFinder: (broker) => async (claimed) => ((await askPs(claimed, "ppid")) === `${broker}` ? claimed : undefined),
};
