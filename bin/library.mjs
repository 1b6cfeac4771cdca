// The package's entry. It shares the command's chunks and their code caches.
import { createRequire } from "node:module";

// An import would make Node start a parser just to find the names that the file exports.
const { load, saveCaches } = createRequire(import.meta.url)("./load.cjs").openChunks("ask");
const library = load("library.cjs");

export async function createAgent(options) {
  const agent = await library.createAgent(options);
  return { ...agent, close: () => agent.close().then(saveCaches) };
}
