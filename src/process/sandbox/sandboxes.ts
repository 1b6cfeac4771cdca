/** One sandbox for each folder and policy. Its commands share it, so that one can reach a server that another started. */
import { messageOf } from "../../core/errors.ts";
import type { Environment } from "../../core/tool.ts";
import type { Leader, LeaderRequest } from "../leader.ts";
import { namedPipes } from "../pipe.ts";
import { type Channel, startBroker } from "./channel.ts";
import { linux } from "./linux.ts";
import { macos } from "./macos.ts";
import { makeOwnFiles } from "./own-files.ts";
import type { SandboxPolicy } from "./policy.ts";
import { probe, withOwnFiles } from "./probe.ts";
import { type ProtectedFiles, watchProtectedFiles } from "./protected-files.ts";
import { type Broker, startConfined } from "./start-confined.ts";
import type { SandboxFault, System } from "./system.ts";

export type { SandboxFault };

export interface Sandbox {
  policy: SandboxPolicy;
  start(request: LeaderRequest): Promise<Leader>;
}

interface Sandboxes {
  /** Call it before each command. A sandbox that has died, or no longer protects what the policy says, starts again. */
  get(policy: SandboxPolicy): Promise<Sandbox | SandboxFault>;
  /** Ends every sandbox, and all that runs in them. */
  close(): void;
}

type Running = Broker & Pick<ProtectedFiles, "whyStale">;

const CLOSED = "the agent is ending";
const NO_SYSTEM = { fault: "This system has no sandbox.", remedy: "Use Linux, macOS or WSL 2." };

function systemFor(env: Environment): System | undefined {
  if (process.platform === "linux") return linux(env);
  return process.platform === "darwin" ? macos : undefined;
}

async function launch(system: System, policy: SandboxPolicy): Promise<Running | SandboxFault> {
  const own = makeOwnFiles();
  const { whyStale, release } = watchProtectedFiles(policy, system.usesMounts);
  const pipes = namedPipes(own.pipes);
  let channel: Channel | undefined;
  let running: Running | undefined;
  function cleanUp(): void {
    release();
    pipes.close();
    own.remove();
  }
  try {
    const launcher = system.confine(withOwnFiles(policy, own), own);
    if ("fault" in launcher) return launcher;
    channel = startBroker(launcher);
    const fault = await probe(channel, policy, own, system.hasOwnLoopback);
    if (fault) return { fault, remedy: system.remedyFor(channel.complaint()) };
    channel.open({ onReply() {}, onEnd: cleanUp }).unref();
    running = { channel, whyStale, openPipe: pipes.open, findPid: system.pidFinder(channel.pid) };
    return running;
  } finally {
    if (!running) {
      channel?.end("it failed its test");
      cleanUp();
    }
  }
}

/** It starts nothing until a sandbox is asked for. */
export function openSandboxes(env: Environment, system = systemFor(env)): Sandboxes {
  const latest = new Map<string, Promise<Running | SandboxFault>>();
  const channels = new Set<Channel>();
  let isClosed = false;

  async function renew(
    last: Running | SandboxFault | undefined,
    policy: SandboxPolicy,
  ): Promise<Running | SandboxFault> {
    if (!system) return NO_SYSTEM;
    if (last && "channel" in last) {
      const reason = last.channel.ending() ?? last.whyStale(policy);
      if (!reason) return last;
      last.channel.end(reason);
      channels.delete(last.channel);
    }
    const next = await launch(system, policy).catch((error) => ({
      fault: `The sandbox could not be prepared: ${messageOf(error)}`,
      remedy: "See that /tmp or TMPDIR is a writable folder with free space.",
    }));
    if ("channel" in next) channels.add(next.channel);
    if (isClosed) close();
    return next;
  }

  /** Calls for one sandbox wait in line, so that it starts only once. */
  function current(policy: SandboxPolicy): Promise<Running | SandboxFault> {
    const key = JSON.stringify([
      policy.folder,
      policy.temporary,
      policy.read,
      policy.write,
      policy.network,
      policy.unixSockets,
    ]);
    const next = Promise.resolve(latest.get(key)).then((last) => renew(last, policy));
    latest.set(key, next);
    return next;
  }

  function close(): void {
    isClosed = true;
    for (const channel of channels) channel.end(CLOSED);
  }

  return {
    close,
    async get(policy) {
      const found = await current(policy);
      if ("fault" in found) return found;
      return {
        policy,
        async start(request) {
          // Time may have passed since `get`, for example while a person was asked.
          const running = await current(policy);
          if ("fault" in running) throw new Error(`${running.fault} ${running.remedy}`);
          return startConfined(running, { ...request, env: { ...request.env, TMPDIR: policy.temporary } });
        },
      };
    },
  };
}
