import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { AgentError, attempt } from "../core/errors.ts";
import type { Question } from "../turn/message.ts";

/** A resource as the model's tools would name it. A fragment stays, as it tells which lines were selected. */
const nameOf = (uri: string): string => attempt(() => fileURLToPath(uri) + new URL(uri).hash) ?? uri;

/** The message that the blocks of a prompt make. A resource is named where it stood, and attached after the text. */
export function questionOf(blocks: ContentBlock[]): Question {
  const files = new Set<string>();
  const contents: NonNullable<Question["contents"]> = [];

  function take(block: ContentBlock): string {
    switch (block.type) {
      case "text":
        return block.text;
      case "image":
        contents.push({ name: "image", bytes: Buffer.from(block.data, "base64") });
        return "";
      case "resource": {
        const { resource } = block;
        const bytes = "text" in resource ? Buffer.from(resource.text) : Buffer.from(resource.blob, "base64");
        contents.push({ name: nameOf(resource.uri), bytes });
        return nameOf(resource.uri);
      }
      case "resource_link": {
        const path = attempt(() => fileURLToPath(block.uri));
        if (path && attempt(() => statSync(path).isFile())) files.add(path);
        return nameOf(block.uri);
      }
      default:
        throw new AgentError("usage", `A prompt cannot hold ${block.type}. Send text, files or images.`);
    }
  }

  // A space goes between two blocks, unless one of them brings its own.
  const text = blocks
    .map(take)
    .reduce(
      (before, next) => (/\S/.test(before.slice(-1)) && /^\S/.test(next) ? `${before} ${next}` : before + next),
      "",
    );
  return { text, files: [...files], contents };
}
