/** Notices when a running sandbox no longer protects what a policy says. */
import { closeSync, fstatSync, openSync, type Stats, statSync } from "node:fs";
import { attempt } from "../../core/errors.ts";
import type { SandboxPolicy } from "./policy.ts";

/** Linux's flag that refers to a file without opening it for anything. */
const O_PATH = 0o10000000;

export interface ProtectedFiles {
  /** Why the sandbox must start again for this policy, if it must. */
  whyStale(policy: SandboxPolicy): string | undefined;
  release(): void;
}

const look = (path: string): Stats | undefined => attempt(() => statSync(path, { throwIfNoEntry: false }));
const rolesIn = ({ folder, temporary, write, readOnly, hidden }: SandboxPolicy): Map<string, string> =>
  new Map([
    ...[folder, temporary, ...write].map((path) => [path, "shown"] as const),
    ...readOnly.map((path) => [path, "read-only"] as const),
    ...hidden.map((path) => [path, "hidden"] as const),
  ]);

/** Call it before the sandbox starts, so that no later change is missed. */
export function watchProtectedFiles(policy: SandboxPolicy, usesMounts: boolean): ProtectedFiles {
  const roles = rolesIn(policy);
  // Each file is kept open, or else its replacement could be given the same inode number.
  const held = new Map<string, { descriptor: number; stats: Stats }>();
  for (const path of usesMounts ? roles.keys() : []) {
    const descriptor = attempt(() => openSync(path, O_PATH));
    if (descriptor !== undefined) held.set(path, { descriptor, stats: fstatSync(descriptor) });
  }
  return {
    whyStale(next) {
      const wanted = rolesIn(next);
      for (const path of new Set([...roles.keys(), ...wanted.keys()])) {
        const now = look(path);
        if (!now) continue;
        if (roles.get(path) !== wanted.get(path)) return "the files that it protects have changed";
        const then = held.get(path)?.stats;
        if (usesMounts && (then?.ino !== now.ino || then.dev !== now.dev))
          return "a file that it protects was replaced";
      }
      return undefined;
    },
    release() {
      for (const { descriptor } of held.values()) closeSync(descriptor);
      held.clear();
    },
  };
}
