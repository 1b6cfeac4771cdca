/** Works out from commander's own definitions what may come next on a line. */
import type { Command, Option } from "commander";
import { THINKING_CHOICES } from "../../core/thinking.ts";
import { defaultCommands } from "../definitions/add.ts";
import { SHELLS } from "./shells.ts";
import { type Offer, optionPrefix, type Typed } from "./typed.ts";

type Offers = Offer[] | "files";

/** Where the finished words of a line have led. */
interface Place {
  command: Command;
  /** How many of the command's arguments have been given. */
  argumentCount: number;
  options: Typed["options"];
  /** The last word is an option that still needs its value. */
  waiting?: Option;
  /** After `--`, no word is an option. */
  isPastOptions?: boolean;
  /** The line is `help ...`, which takes only the name of a command. */
  isHelp?: boolean;
}

/** The offers for the last of these words. The shell keeps those that fit what is typed. */
export async function offersFor(program: Command, words: string[]): Promise<Offers> {
  const word = words.at(-1) ?? "";
  const { command, argumentCount, options, waiting, isPastOptions, isHelp } = follow(program, words.slice(0, -1));
  const help = command.createHelp();
  if (waiting) return valuesFor(valueName(waiting), { word, options });
  if (word.startsWith("-") && !isPastOptions) {
    const all = [...new Set([defaultCommands.get(command) ?? command, command])].flatMap((each) =>
      help.visibleOptions(each),
    );
    const prefix = optionPrefix(word);
    const option = all.find(({ long }) => `${long}=` === prefix);
    if (prefix) return valuesFor(option && valueName(option), { word: word.slice(prefix.length), options });
    const flags = new Map(all.map(({ short, long, description }) => [word === short ? short : long, description]));
    return [...flags].map(([value = "", about]) => ({ value, about }));
  }
  if (command.commands.length)
    return help.visibleCommands(command).map((each) => ({ value: each.name(), about: each.description() }));
  return isHelp ? [] : valuesFor(command.registeredArguments[argumentCount]?.name(), { word, options });
}

function follow(program: Command, words: string[]): Place {
  const place: Place = { command: program, argumentCount: 0, options: {} };
  for (const word of words) {
    const named = place.command.commands.find((each) => each.name() === word);
    if (place.waiting) {
      place.options[place.waiting.name()] = word;
      place.waiting = undefined;
    } else if (named) {
      place.command = named;
    } else if (word === "help" && place.command.commands.length) {
      place.isHelp = true;
    } else {
      place.command = defaultCommands.get(place.command) ?? place.command;
      if (place.isPastOptions || !/^-./.test(word)) place.argumentCount++;
      else if (word === "--") place.isPastOptions = true;
      else readOption(place, word);
    }
  }
  return place;
}

/** Notes the value in `--session=work` or `-yswork`, or that the next word is the value. */
function readOption(place: Place, word: string): void {
  const takingValue = (flag: string): Option | undefined =>
    place.command.options.find(({ short, long, required }) => required && (flag === short || flag === long));
  const isLong = word.startsWith("--");
  const flags = isLong ? word.split("=", 1) : [...word.slice(1)].map((letter) => `-${letter}`);
  const index = flags.findIndex(takingValue);
  const option = takingValue(flags[index] ?? "");
  const value = isLong ? /=(.*)/s.exec(word)?.[1] : word.slice(index + 2) || undefined;
  if (option && value !== undefined) place.options[option.name()] = value;
  else place.waiting = option;
}

const valueName = ({ flags }: Option): string | undefined => /<(.+)>/.exec(flags)?.[1];

/** The offers for a value, by the name that the help gives it. */
async function valuesFor(name: string | undefined, typed: Typed): Promise<Offers> {
  if (name === "file") return "files";
  if (name === "level") return THINKING_CHOICES.map((value) => ({ value }));
  if (name === "shell") return [...SHELLS.keys()].map((value) => ({ value }));
  return name ? (await import("./stored-names.ts")).storedNames(name, typed) : [];
}
