import type { OwnFiles } from "./own-files.ts";
import type { SandboxPolicy } from "./policy.ts";

export interface SandboxFault {
  fault: string;
  remedy: string;
}

/** The program that confines another, whose own words follow `args`. */
export interface Launcher {
  program: string;
  args: string[];
  /** For the program to read from descriptor 3. */
  filter?: Buffer;
}

/** What differs between operating systems. */
export interface System {
  confine(policy: SandboxPolicy, own: OwnFiles): Launcher | SandboxFault;
  /** The remedy for a sandbox that did not start and said this. */
  remedyFor(complaint: string): string;
  /** Gives the pid that we know a child of the broker by, from the pid that the broker claims. */
  pidFinder(launcher: number): (claimed: number) => Promise<number | undefined>;
  hasOwnLoopback: boolean;
  /** It protects files and not names, so a file that is replaced from outside loses its protection. */
  usesMounts: boolean;
}
