/** Words a failed request for the person: what happened, and what to do about it. */
import type { Endpoint } from "../config/endpoint.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import { type Diagnosis, type ErrorClass, ProviderError } from "../core/provider-error.ts";
import { redact } from "../core/secrets.ts";
import { refusesTools } from "./diagnose.ts";

/** The error for a diagnosis, worded with what to do about it. */
export function explain(
  diagnosis: Diagnosis,
  { provider, keySource, whyNoKey, baseUrl, secrets }: Endpoint,
): ProviderError {
  const wordings: Record<ErrorClass, [string, string]> = {
    too_large: ["found the request too large", "Send less, or use a model with a larger window."],
    retry: ["failed", "Try again later."],
    rate_limit: [
      "is limiting the rate",
      diagnosis.retryable ? "Try again later." : "Waiting will not help: send less (agent new), or raise your limit.",
    ],
    quota: ["says that the quota is used up", "Add credit or raise the limit there, or choose another --model."],
    auth: ["refused the key", whyNoKey ?? `Check ${keySource}.`],
    not_found: ["does not know the model or the address", `See agent models, and check that ${baseUrl} is right.`],
    bad_request: [
      "refused the request",
      "Check the model's name and the provider's settings; --dry-run shows the request.",
    ],
    network: [`gave no usable reply at ${baseUrl}`, ""],
  };
  const [what, remedy] = refusesTools(diagnosis)
    ? ["takes no tools for this model", "Use --no-tools, or choose a model and server settings that support tools."]
    : wordings[diagnosis.errorClass];
  const message = `${provider} ${what}: ${diagnosis.detail.replace(/\.$/, "")}. ${remedy}`.trim();
  return new ProviderError(redact(message, secrets), { ...diagnosis, detail: redact(diagnosis.detail, secrets) });
}

/** What went wrong below HTTP, and what to do about it. */
export function diagnoseNetwork(error: unknown): Diagnosis {
  const code = codeOf(error);
  const cause = messageOf(error) || code;
  const fault = (detail: string, retryable = false): Diagnosis => ({ errorClass: "network", detail, retryable });
  if (code === "ECONNREFUSED")
    return fault(`nothing is listening (${cause}). Start the server, or check the address and any proxy`);
  if (code === "ENOTFOUND")
    return fault(`the host is unknown (${cause}). Check the address, the network and HTTPS_PROXY`);
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ISSUER/.test(code)) {
    return fault(
      `its TLS certificate is not trusted (${cause}). For a private or corporate CA, set NODE_EXTRA_CA_CERTS to its PEM file`,
    );
  }
  if (/^ERR_SSL|EPROTO/.test(code))
    return fault(`TLS failed (${code}). Check whether the address should start with http://`);
  if (/(HEADERS|BODY)_TIMEOUT/.test(code))
    return fault("it fell silent. Try again, or raise limits.request_timeout_seconds");
  if (/proxy/i.test(cause)) return fault(`the proxy refused (${cause}). Check HTTPS_PROXY and NO_PROXY`);
  if (/INVALID/.test(code)) return fault(`${cause}. Check the provider's headers and the proxy variables`);
  return fault(`the connection failed (${cause}). Check the server and the network, and try again`, true);
}
