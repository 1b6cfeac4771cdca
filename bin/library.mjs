// The package's entry. It shares the command's chunks and reads their code cache, but sets no V8 flags
// and saves nothing.
import chunks from "./load.cjs";

export const { createAgent } = chunks.load("library.cjs");
