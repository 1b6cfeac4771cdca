/** fetch_url, as a feature of a turn. */
import description from "../../../prompts/tools/fetch_url.md?raw";
import { fill } from "../../core/text.ts";
import { defineTool, parameters, type UrlContext } from "../../core/tool.ts";
import { isAnyStarting } from "../../process/background.ts";
import type { Feature } from "../../turn/types.ts";

export const webFeature: Feature = {
  contribute: ({ runtime }) => ({
    tools: [
      defineTool<{ url: string }>({
        name: "fetch_url",
        description: fill(description),
        parameters: parameters({ url: { type: "string" } }, "url"),
        effect: "external",
        subject: ({ url }) => ({ url }),
        run: async ({ url }, context: UrlContext) =>
          (await import("./fetch.ts")).fetchUrl(url, await runtime.connections(), {
            ...context,
            hasSandboxedServer: () => runtime.processes.some(({ ending, isCutOff }) => isCutOff && !ending),
            isServerStarting: () => isAnyStarting(runtime.processes, context.session),
          }),
      }),
    ],
  }),
};
