/** Writes a request as the address and the text that are sent. */
import type { Endpoint } from "../config/endpoint.ts";
import type { ProtocolName } from "../config/schema.ts";
import { asObject, isObject, type JsonObject, sendableJson } from "../core/json.ts";
import type { ModelRequest } from "../core/model.ts";
import type { Refusals } from "../store/refusals.ts";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { remembered } from "./concessions.ts";
import type { Concession, Protocol } from "./protocol.ts";
import { responses } from "./responses.ts";

export const WIRE_PROTOCOLS: Record<ProtocolName, Protocol> = { chat, responses, anthropic };

export interface Wire {
  url: string;
  body: string;
}

/** The address of a path at an endpoint. A query in the base URL stays at the end. */
export const urlOf = ({ baseUrl }: Endpoint, path: string): string => baseUrl.replace(/\/*(?=\?|$)/, () => path);

/** A request exactly as it is sent. */
export const wireRequest = (request: ModelRequest, endpoint: Endpoint, refusals?: Refusals): Wire =>
  wireWith(concededBefore(request, endpoint, refusals), request, endpoint);

/** The concessions that this server has asked for lately. */
export const concededBefore = (request: ModelRequest, { protocol }: Endpoint, refusals?: Refusals): Concession[] =>
  refusals ? remembered(WIRE_PROTOCOLS[protocol], request, refusals.has) : [];

/** The request with these concessions made, and with the fields of the config's `body` laid over it. */
export function wireWith(conceded: Concession[], request: ModelRequest, endpoint: Endpoint): Wire {
  const thinking = conceded.includes("thinking") ? undefined : request.thinking;
  const schema = conceded.includes("schema") ? undefined : request.schema;
  const protocol = WIRE_PROTOCOLS[endpoint.protocol];
  const body: JsonObject = protocol.body({ ...request, thinking, schema }, endpoint, conceded);
  for (const [name, value] of Object.entries(endpoint.body)) {
    body[name] = isObject(value) ? { ...asObject(body[name]), ...value } : (value ?? undefined);
  }
  return { url: urlOf(endpoint, protocol.path), body: sendableJson(JSON.stringify(body)) };
}
