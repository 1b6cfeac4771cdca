/** Names a process so that another can tell later whether it still runs, even after its pid is reused. */

import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { attempt, codeOf } from "../core/errors.ts";
import { fingerprint, newId } from "../core/text.ts";
import { askPs, hasProc, procStat } from "./process-info.ts";

export interface Owner {
  pid: number;
  /** Stands for the host and its pid namespace: pids compare only within one. */
  machine: string;
  started: string;
}

let self: Owner | undefined;

function thisProcess(): Owner {
  self ??= {
    pid: process.pid,
    machine: fingerprint(`${hostname()} ${attempt(() => readlinkSync("/proc/self/ns/pid"))}`),
    started: hasProc ? (startFromProc(process.pid) ?? "0") : String(Math.round(Date.now() / 1000 - process.uptime())),
  };
  return self;
}

/** A file name that no other claim has, and that says which process made it. */
export function newOwnerToken(): string {
  const { pid, machine, started } = thisProcess();
  return `${pid}-${machine}-${started}-${newId()}`;
}

/** The process that a token names, if it is one of ours. */
export function parseOwnerToken(token: string): Owner | undefined {
  const [, pid, machine, started] = /^([1-9]\d*)-(\w+)-(\w+)-\w+$/.exec(token) ?? [];
  return pid && machine && started ? { pid: Number(pid), machine, started } : undefined;
}

/** Whether the owner still runs; a suspended process does. Undefined for one on another machine. */
export async function isAlive(owner: Owner): Promise<boolean | undefined> {
  if (owner.machine !== thisProcess().machine) return undefined;
  try {
    process.kill(owner.pid, 0);
  } catch (error) {
    if (codeOf(error) === "ESRCH") return false;
  }
  if (!hasProc) return isAliveByPs(owner);
  const started = startFromProc(owner.pid);
  return started === undefined || started === owner.started;
}

export const isThisProcess = ({ pid, machine }: Owner): boolean =>
  pid === process.pid && machine === thisProcess().machine;

/** True if the owner started this process, or one that led to it. */
export async function descendsFrom(owner: Owner): Promise<boolean> {
  let pid = owner.machine === thisProcess().machine ? process.ppid : 0;
  while (pid > 1 && pid !== owner.pid) pid = Number(hasProc ? procStat(pid)?.parent : await askPs(pid, "ppid"));
  return pid === owner.pid;
}

/** A fingerprint of the boot and the start time. It is "dead" for a zombie, and undefined if /proc does not say. */
function startFromProc(pid: number): string | undefined {
  const stat = procStat(pid);
  if (!stat) return undefined;
  if (stat.state === "Z" || stat.state === "X") return "dead";
  return fingerprint(`${attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8"))} ${stat.start}`);
}

const CLOCK_SLACK_SECONDS = 5;

/** Without /proc: a process that started after the owner did has merely inherited its pid. */
export async function isAliveByPs(owner: Pick<Owner, "pid" | "started">): Promise<boolean> {
  const [, state = "", start] = /^(\S+)\s+(.+)/.exec(await askPs(owner.pid, "stat", "lstart")) ?? [];
  const startedLater = Date.parse(`${start} UTC`) / 1000 > Number(owner.started) + CLOCK_SLACK_SECONDS;
  return !state.startsWith("Z") && !startedLater;
}
