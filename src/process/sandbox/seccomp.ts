/** A seccomp filter, in classic BPF, against the ways out that mounts and namespaces leave open. */

const CALLS: Record<string, { audit: number; socket: number; socketpair: number; keyrings: number[] }> = {
  x64: { audit: 0xc000003e, socket: 41, socketpair: 53, keyrings: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, socket: 198, socketpair: 199, keyrings: [217, 218, 219] },
};
/** It can open sockets without the calls that are watched here. */
const IO_URING = [425, 426, 427];
/** From here on are the calls of x32, which has other numbers. */
const X32 = 0x40000000;
const [AF_UNIX, AF_VSOCK, SOCK_STREAM, SOCK_SEQPACKET, SOCK_TYPE_MASK] = [1, 40, 1, 5, 0xf];
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const OFFSET = { call: 0, architecture: 4, firstArgument: 16, secondArgument: 24 };

type Instruction = [code: number, value: number, skipIfTrue?: number, skipIfFalse?: number];

const ALLOW: Instruction = [RETURN, 0x7fff0000];
/** Fails with EPERM. */
const REFUSE: Instruction = [RETURN, 0x00050001];
const when = (value: number, ...body: Instruction[]): Instruction[] => [[IF_EQUAL, value, 0, body.length], ...body];

/** Undefined for a processor whose calls are not known. */
export function seccompFilter(architecture: string, unixSockets: boolean): Buffer | undefined {
  const calls = CALLS[architecture];
  if (!calls) return undefined;
  const families = unixSockets ? [AF_VSOCK] : [AF_VSOCK, AF_UNIX];
  // Programs use connected pairs as pipes. One of a pair for datagrams could send to any other socket.
  const pairs = when(
    calls.socketpair,
    [LOAD, OFFSET.secondArgument],
    [AND, SOCK_TYPE_MASK],
    ...when(SOCK_STREAM, ALLOW),
    ...when(SOCK_SEQPACKET, ALLOW),
    REFUSE,
  );
  const program: Instruction[] = [
    [LOAD, OFFSET.architecture],
    [IF_EQUAL, calls.audit, 1, 0],
    REFUSE,
    [LOAD, OFFSET.call],
    [IF_AT_LEAST, X32, 0, 1],
    REFUSE,
    ...[...IO_URING, ...calls.keyrings].flatMap((call) => when(call, REFUSE)),
    ...when(calls.socket, [LOAD, OFFSET.firstArgument], ...families.flatMap((family) => when(family, REFUSE)), ALLOW),
    ...(unixSockets ? [] : pairs),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, value, skipIfTrue = 0, skipIfFalse = 0]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([skipIfTrue, skipIfFalse], index * 8 + 2);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}
