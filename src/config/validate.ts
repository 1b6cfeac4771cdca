import * as v from "valibot";
import { AgentError } from "../core/errors.ts";

/** The checked value, or a usage error with one line from `explain` for each fault. */
export function validate<Output>(
  schema: v.GenericSchema<unknown, Output>,
  value: unknown,
  explain: (path: string[], problem: string) => string,
): Output {
  const result = v.safeParse(schema, value, { abortPipeEarly: true });
  if (result.success) return result.output;
  const faults = result.issues.slice(0, 5).map((issue) => {
    const path = issue.path?.map(({ key }) => String(key)) ?? [];
    return explain(path, `${path.join(".") || "the top level"} ${issue.message}`.trim());
  });
  throw new AgentError("usage", faults.join("\n"));
}
