// For AGENT_DEBUG=1: makes stack traces name the source's files and functions, from the maps that the build stores.
const fs = require("node:fs");
const { SourceMap } = require("node:module");
const path = require("node:path");
const { brotliDecompressSync } = require("node:zlib");

const dist = path.join(__dirname, "..", "dist");
const ESCAPE_GROWTH = "\\u0000".length - 1;
const LONGEST_TOKEN = 20;
const chunks = new Map();

function readChunk(file) {
  const { map, escapes } = JSON.parse(brotliDecompressSync(fs.readFileSync(`${file}.map.br`)));
  const sourceMap = new SourceMap(map);
  return {
    lines: fs.readFileSync(file, "latin1").split("\n"),
    // The map was made before the chunk got its first line and its escapes. Both numbers count from 0.
    originOf(line, column) {
      const earlier = (escapes[line - 1] ?? []).filter((at, index) => at + index * ESCAPE_GROWTH < column);
      const unescaped = column - earlier.length * ESCAPE_GROWTH;
      const entry = sourceMap.findEntry(line - 1, unescaped);
      // Libraries are not in the map, so a place in one finds the last entry before that library.
      return entry.generatedLine === line - 1 && unescaped - entry.generatedColumn < LONGEST_TOKEN ? entry : {};
    },
  };
}

/** A shortened name stands just after `function`, or just before the `=` of an arrow function. Methods keep theirs. */
function nameOf(site, { lines, originOf }) {
  const short = site.getFunctionName();
  if (!short) return "<anonymous>";
  const [line, start] = [site.getEnclosingLineNumber() - 1, site.getEnclosingColumnNumber() - 1];
  const keyword = /^(async )?function\b\*? ?/.exec(lines[line].slice(start, start + 20))?.[0];
  const column = keyword ? start + keyword.length : start - `${short}=`.length;
  return (lines[line].startsWith(short, column) && originOf(line, column).name) || short;
}

function describe(site) {
  const file = site.getFileName();
  if (!file?.startsWith(dist) || !fs.existsSync(`${file}.map.br`)) return `${site}`;
  if (!chunks.has(file)) chunks.set(file, readChunk(file));
  const chunk = chunks.get(file);
  const origin = chunk.originOf(site.getLineNumber() - 1, site.getColumnNumber() - 1);
  if (!origin.originalSource) return `${site}`;
  const name = site.isConstructor() ? `new ${origin.name ?? site.getFunctionName()}` : nameOf(site, chunk);
  return `${name} (${origin.originalSource}:${origin.originalLine + 1}:${origin.originalColumn + 1})`;
}

Error.stackTraceLimit = 30;
Error.prepareStackTrace = (error, sites) => [error, ...sites.map(describe)].join("\n    at ");
