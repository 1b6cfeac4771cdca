/**
 * A completion script knows no command. On each Tab it calls `agent __complete`, so it stays right after an upgrade.
 * The answer is a line that says "files" or "words", and then one offer a line.
 */
import type { Command } from "commander";
import { AgentError } from "../../core/errors.ts";
import { inert, oneLine } from "../../core/text.ts";
import { offersFor } from "./offers.ts";
import { SHELLS, type Shell } from "./shells.ts";

const DESCRIPTION_CHARACTERS = 100;

function shellCalled(name: string | undefined): Shell {
  const shell = SHELLS.get(name ?? "");
  if (shell) return shell;
  const cause =
    name === undefined ? "Name your shell" : `There is no completion for "${name}". Name one of these shells`;
  throw new AgentError("usage", `${cause}: agent completion ${[...SHELLS.keys()].join("|")}`);
}

/** `agent completion`. */
export function printScript(name: string | undefined): void {
  process.stdout.write(shellCalled(name).script);
}

/** `agent __complete`. */
export async function printOffers(program: Command, name: string, args: string[]): Promise<void> {
  const { words, format } = shellCalled(name).read(args);
  const offers = words ? await offersFor(program, words) : "files";
  if (offers === "files") return void process.stdout.write("files\n");
  // A line break or a tab would split an offer, and other control codes would reach the terminal.
  const lines = offers
    .filter(({ value }) => /^\P{Cc}+$/u.test(value) && inert(value) === value)
    .flatMap(({ value, about = "" }) => format(value, inert(oneLine(about, DESCRIPTION_CHARACTERS))) ?? []);
  process.stdout.write(`${["words", ...lines].join("\n")}\n`);
}
