/** Concessions are the changes to a request that a server may insist on. None of them loses any of the conversation. */
import type { ModelRequest } from "../core/model.ts";
import { type Diagnosis, NAMES_REASONING } from "../core/provider-error.ts";
import { fingerprint } from "../core/text.ts";
import type { Concession, Protocol } from "./protocol.ts";

/** The words in which a server of any protocol asks for a concession. */
const COMPLAINTS: Protocol["complaints"] = [
  ["schema", /response_format|schema|output_config|\bformat\b|grammar/i],
  ["thinking", /think|reason|effort/i],
];

/** The name under which a concession is remembered. Each level and each schema has its own, as a server may take others. */
export function nameOf(concession: Concession, { thinking, schema, tools }: ModelRequest): string {
  if (concession === "thinking") return `thinking ${thinking}`;
  if (concession !== "schema") return concession;
  return `schema ${fingerprint(JSON.stringify([schema, tools.length > 0]))}`;
}

/** The concessions to make from the start, because the server has asked for them before. */
export const remembered = (protocol: Protocol, request: ModelRequest, has: (name: string) => boolean): Concession[] =>
  [...protocol.complaints, ...COMPLAINTS].flatMap(([each]) => (has(nameOf(each, request)) ? each : []));

/** The concessions that an error may be asking for, the likeliest first. */
export function askedFor(protocol: Protocol, { errorClass, status, detail }: Diagnosis): Concession[] {
  const isRefusal = errorClass === "bad_request" || errorClass === "not_found";
  const complaints = [...protocol.complaints, ...(NAMES_REASONING.test(detail) ? [] : COMPLAINTS)];
  // A chat template that objects to the roles shows as a status 500.
  return complaints.flatMap(([each, words]) =>
    (isRefusal || (each === "alternation" && status === 500)) && words.test(detail) ? each : [],
  );
}
