// Prints docs/cli.md from the built command's own --help.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const bin = fileURLToPath(new URL("../bin/agent.cjs", import.meta.url));

function sections(words) {
  const help = execFileSync(process.execPath, [bin, ...words, "--help"], { encoding: "utf8", env: {} });
  const commands = [...(help.split("Commands:\n")[1] ?? "").matchAll(/^ {2}(?!help)(\w+)/gm)].map((match) => match[1]);
  const own = `## ${["agent", ...words].join(" ")}\n\n\`\`\`\n${help}\`\`\`\n`;
  return [
    ...(words.length && commands.length ? [] : [own]),
    ...commands.flatMap((command) => sections([...words, command])),
  ];
}

console.log(
  ["# Command reference\n\nGenerated from `--help` by `npm run docs`.\n", ...sections([])].join("\n").trimEnd(),
);
