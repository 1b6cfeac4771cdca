/** Keeps the last `size` bytes that it was given, in flat memory. */
export function tailBuffer(size: number): { add(chunk: Buffer): void; bytes(): Buffer } {
  let ring: Buffer | undefined;
  let total = 0;
  return {
    add(chunk) {
      ring ??= Buffer.allocUnsafe(size);
      const kept = chunk.subarray(Math.max(0, chunk.length - size));
      const copied = kept.copy(ring, (total + chunk.length - kept.length) % size);
      kept.copy(ring, 0, copied);
      total += chunk.length;
    },
    bytes() {
      if (!ring || total <= size) return ring?.subarray(0, total) ?? Buffer.alloc(0);
      return Buffer.concat([ring.subarray(total % size), ring.subarray(0, total % size)]);
    },
  };
}
