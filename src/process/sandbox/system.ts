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
  /** The remedy for a sandbox that did not start, given what it wrote to stderr. */
  remedyFor(complaint: string): string;
  /** Turns a pid that the broker reports into the pid outside the sandbox, if that really is a child of the broker. */
  pidFinder(launcher: number): (claimed: number) => Promise<number | undefined>;
  /** Servers on this machine's loopback address are out of reach inside. */
  hasOwnLoopback: boolean;
  /** A mount protects a file and not its name, so a file that is replaced from outside loses its protection. */
  usesMounts: boolean;
}
