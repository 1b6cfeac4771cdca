/** Asks a connected server what it offers. */
import type { Client } from "@modelcontextprotocol/client";
import * as v from "valibot";
import { asObject, asObjects, asString, isTooDeep, type JsonObject } from "../../core/json.ts";
import { redact } from "../../core/secrets.ts";
import { clip, oneLine } from "../../core/text.ts";
import { flawIn } from "../../tools/json-schema.ts";
import type { ListedTool, Listing } from "./listing.ts";

const LONGEST_DESCRIPTION = 2000;
const LONGEST_INSTRUCTIONS = 2000;
const MOST_PAGES = 20;
/** The client's own check would refuse the whole list for one bad tool. */
const PAGE = v.looseObject({ tools: v.array(v.unknown()), nextCursor: v.nullish(v.string()) });

/** The server's tools in name order, so that the prompt cache holds whatever order the server lists them in. */
async function toolsOf(client: Client, timeout: number): Promise<[string, JsonObject][]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, JsonObject>();
  let cursor: string | null | undefined;
  for (let page = 0; page < MOST_PAGES; page++) {
    const answer = await client.request({ method: "tools/list", params: cursor ? { cursor } : {} }, PAGE, { timeout });
    for (const tool of asObjects(answer.tools)) tools.set(asString(tool.name), tool);
    cursor = answer.nextCursor;
    if (!cursor) break;
  }
  return [...tools].sort(([a], [b]) => (a < b ? -1 : 1));
}

export async function fetchListing(client: Client, timeoutMs: number, secrets: readonly string[]): Promise<Listing> {
  const tools: ListedTool[] = [];
  const flaws: string[] = [];
  for (const [name, { description, inputSchema, execution }] of await toolsOf(client, timeoutMs)) {
    if (!name || asObject(execution).taskSupport === "required") continue;
    const schema = inputSchema ?? {};
    const flaw = isTooDeep(schema) ? "it is nested too deeply" : flawIn(schema);
    if (flaw) flaws.push(oneLine(redact(`${name} is left out, as its schema cannot be used: ${flaw}`, secrets), 300));
    else
      tools.push({
        name,
        description: clip(redact(asString(description), secrets), LONGEST_DESCRIPTION),
        inputSchema: redact(asObject(schema), secrets),
      });
  }
  const instructions = clip(redact(client.getInstructions() ?? "", secrets).trim(), LONGEST_INSTRUCTIONS);
  return { time: Date.now(), tools, instructions, flaws };
}
