/** Where memory is kept. A program that uses the library can give a store of its own. */

/** The entries of each block of one scope. */
export type Blocks = Record<string, string[]>;

export interface MemoryStore {
  read(scope: string): Blocks | Promise<Blocks>;
  /** Stores what `change` makes of one block's entries, as they are at that moment. If it throws, stores nothing. */
  update(scope: string, block: string, change: (entries: string[]) => string[]): unknown;
}
