/** Keeps a name on the web from leading into this machine or its network. */
import type { LookupAddress } from "node:dns";
import dns from "node:dns/promises";
import { BlockList, isIPv6 } from "node:net";
import { isLoopback, type Resolver } from "../../core/http.ts";

const PRIVATE_V4: [string, number][] = [
  ["0.0.0.0", 8],
  ["10.0.0.0", 8],
  ["100.64.0.0", 10],
  ["127.0.0.0", 8],
  // Azure's host agent has an address that looks public.
  ["168.63.129.16", 32],
  ["169.254.0.0", 16],
  ["172.16.0.0", 12],
  ["192.0.0.0", 24],
  ["192.168.0.0", 16],
  ["224.0.0.0", 3],
];
const PRIVATE_V6: [string, number][] = [
  ["::", 96],
  ["64:ff9b:1::", 48],
  ["2002::", 16],
  ["fc00::", 6],
];

const ranges = new BlockList();
for (const [start, bits] of PRIVATE_V4) {
  ranges.addSubnet(start, bits);
  // The same range, as NAT64 shows it.
  ranges.addSubnet(`64:ff9b::${start}`, 96 + bits, "ipv6");
}
for (const [start, bits] of PRIVATE_V6) ranges.addSubnet(start, bits, "ipv6");

/** True for an IP address that is not on the public internet. */
export const isPrivate = (address: string): boolean =>
  ranges.check(address.replace(/%.*/, ""), isIPv6(address) ? "ipv6" : "ipv4");

const THIS_MACHINE: LookupAddress[] = [
  { address: "127.0.0.1", family: 4 },
  { address: "::1", family: 6 },
];

/** Only public addresses, unless the name itself says that it is this machine. */
export const resolvePublic: Resolver = async (name) => {
  if (isLoopback(name)) return THIS_MACHINE;
  const found = await dns.lookup(name, { all: true });
  const inside = found.find(({ address }) => isPrivate(address));
  if (inside) throw new Error(`${name} resolves to the private address ${inside.address}, so it is refused.`);
  return found;
};
