/** Starts one command through a broker. Its output comes through a pipe of its own, and never through the broker. */
import { closeSync, rmSync } from "node:fs";
import { deferred } from "../../core/abort.ts";
import { attempt } from "../../core/errors.ts";
import { procStat } from "../../store/process-info.ts";
import type { Leader, LeaderRequest } from "../leader.ts";
import type { NamedPipe } from "../pipe.ts";
import { descendantsOf } from "../process-tree.ts";
import { ask, BROKER_MISBEHAVED, type Channel, type Listener } from "./channel.ts";

const KILLED = 137;
/** A stopped command is killed after a second, so by now the broker should have told of its end. */
const STOP_PATIENCE_MS = 4000;

export interface Broker {
  channel: Channel;
  openPipe(onOutput: LeaderRequest["onOutput"]): Promise<NamedPipe>;
  findPid(claimed: number): Promise<number | undefined>;
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;

export async function startConfined(
  { channel, openPipe, findPid }: Broker,
  { onOutput, ...request }: LeaderRequest,
): Promise<Leader> {
  const { path, writeEnd, drain, finish } = await openPipe(onOutput);
  const exit = deferred<number>();
  let pid: number | undefined;
  let hasExited = false;
  const listener: Listener = {
    onReply({ exitCode }) {
      if (!isCount(exitCode) || exitCode > 255) return channel.end(BROKER_MISBEHAVED);
      hasExited = true;
      exit.resolve(exitCode);
    },
    onEnd(reason) {
      if (drain() || !hasExited) {
        const note = `The sandbox ended because ${reason}. That stopped this command, which may have done part of its work. The next command gets a new sandbox.`;
        onOutput(Buffer.from(`\n[${note}]\n`));
        // Only on Linux do the commands die with the sandbox.
        if (pid && process.platform !== "linux") attempt(() => process.kill(-Number(pid), "SIGKILL"));
      }
      exit.resolve(KILLED);
    },
  };
  const [exchange, reply] = await ask(channel, { type: "start", ...request, pipe: path }, listener);
  closeSync(writeEnd);
  rmSync(path, { force: true });
  pid = isCount(reply?.pid) ? await findPid(reply.pid) : undefined;
  if (!pid) {
    exchange.close();
    const code = /^E[A-Z0-9]{1,20}$/.exec(String(reply?.failure))?.[0];
    if (code) throw Object.assign(new Error(`the sandbox refused with ${code}.`), { code });
    channel.end(BROKER_MISBEHAVED);
    throw new Error(`the sandbox ended because ${channel.ending()}. Nothing was run, so try again.`);
  }
  const leader = pid;
  void exit.promise.then(exchange.unref);
  return {
    pid,
    drain,
    exited: exit.promise,
    unref: exchange.unref,
    begin: (input) => exchange.send({ type: "begin", input }),
    finish() {
      finish();
      void exit.promise.then(exchange.close);
    },
    prepareStop() {
      setTimeout(() => hasExited || channel.end(BROKER_MISBEHAVED), STOP_PATIENCE_MS).unref();
      const below = hasExited ? [] : descendantsOf(leader);
      return [leader, ...below.filter((each) => procStat(each)?.session === `${each}`)];
    },
  };
}
