import type { Environment } from "../../core/tool.ts";
import type { SandboxPolicy } from "./policy.ts";

export interface Sandbox {
  policy: SandboxPolicy;
}

export interface SandboxFault {
  fault: string;
  remedy: string;
}

export interface Sandboxes {
  /** Call it before each command. */
  get(policy: SandboxPolicy): Promise<Sandbox | SandboxFault>;
  close(): void;
}

export function openSandboxes(_env: Environment): Sandboxes {
  return {
    get: async () => ({ fault: "This system has no sandbox.", remedy: "Approve each command." }),
    close() {},
  };
}
