/** What search_history answers. */
import { localTime } from "../../core/format.ts";
import { linesBackward, logSize } from "../../store/log-reader.ts";
import { turnEnd, turnStart } from "../../store/log-turns.ts";
import { ownExcerpt, savedExcerpt } from "./excerpt.ts";
import { type Hit, queryFor, type SearchedFiles, searchLog } from "./search.ts";

const MOST_HITS = 20;
const SHORTEST_EXCERPT = 300;
/** The share of the output limit that excerpts get. The rest is for labels, and for characters of several bytes. */
const SHARE_FOR_EXCERPTS = 0.4;
const HEADING = "Found in the conversation, newest first:";
const MORE = "[There are older matches. Add words, or add before:YYYY-MM-DDTHH:MM to the query.]";
const CUT = "[A query that only one entry matches gives that entry whole.]";

interface Request {
  files: SearchedFiles;
  query: string;
  /** The name of the tool, whose own calls and results are passed over. */
  tool: string;
  outputBytes: number;
  signal: AbortSignal;
}

export async function answer(request: Request): Promise<string> {
  const room = request.outputBytes * SHARE_FOR_EXCERPTS;
  const most = Math.max(2, Math.min(MOST_HITS, Math.floor(room / SHORTEST_EXCERPT)));
  const found = await find(request, most + 1);
  if (!found.length) return "Nothing found. Try fewer or other words.";
  const length = Math.floor(room / found.length);
  const lines = found.slice(0, most).map(({ label, hit }) => {
    const share = hit.saved && hit.index !== undefined ? length / 2 : length;
    const saved = hit.saved && savedExcerpt(hit.saved, share);
    const inFile = saved ? `in ${saved.path} line ${saved.line}: ${saved.text}` : "";
    if (hit.index === undefined) return `${label}, ${inFile}`;
    const own = ownExcerpt(hit, found.length === 1 && !saved ? Number.POSITIVE_INFINITY : share);
    return `${label}: ${own}${inFile && `\n  Also ${inFile}`}`;
  });
  const isCut = found.length > 1 && found.some(({ hit }) => !hit.saved && hit.text.length > length);
  return [HEADING, ...lines, ...(found.length > most ? [MORE] : isCut ? [CUT] : [])].join("\n");
}

async function find({ files, query, tool, signal }: Request, most: number): Promise<{ label: string; hit: Hit }[]> {
  const { log } = files;
  const [filter = "", before] = /\bbefore:(\d{4}-\d\d-\d\d(?:T\d\d:\d\d)?)/.exec(query) ?? [];
  const found: { label: string; hit: Hit }[] = [];
  let start: ReturnType<typeof turnStart>;
  for await (const hit of searchLog(files, queryFor(query.replace(filter, "").replaceAll('"', " ")), { signal })) {
    if (!start || hit.offset < start.offset) start = turnStart(log, hit);
    const time = localTime(start?.time);
    if ((before && time >= before.replace("T", " ")) || toolOf(log, hit) === tool) continue;
    // The model already sees the current question, so only a part that was cut from it counts as a match.
    const isQuestion = hit.entry.kind === "user" && turnEnd(log, hit.offset) === logSize(log);
    if (isQuestion && !hit.saved) continue;
    const label = `[${time || "no date"}${start && hit.undone.has(start.id) ? ", taken back by the user" : ""}] ${hit.who}`;
    if (found.push({ label, hit: isQuestion ? { ...hit, index: undefined } : hit }) === most) break;
  }
  return found;
}

/** The tool that a call or a result belongs to. Ids may repeat within a reply, and then results come in the calls' order. */
function toolOf(log: string, { entry, offset }: Hit): string | undefined {
  if (entry.kind !== "tool_result") return entry.kind === "tool_call" ? entry.name : undefined;
  const names: string[] = [];
  let earlierResults = 0;
  for (const { entry: earlier } of linesBackward(log, { to: offset })) {
    if (earlier === "damaged") continue;
    if (earlier.kind === "user" || (earlier.kind === "tool_result" && names.length)) break;
    if (earlier.kind === "tool_result" && earlier.id === entry.id) earlierResults++;
    if (earlier.kind === "tool_call" && earlier.id === entry.id) names.unshift(earlier.name);
  }
  return names[earlierResults];
}
