import { execa } from "execa";
import type { Environment } from "../../core/tool.ts";

/** Copies text through the terminal, which works over SSH, and through the desktop's own program where there is one. */
export async function copyToClipboard(text: string, env: Environment): Promise<void> {
  process.stdout.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  const desktop = env.WAYLAND_DISPLAY ? ["wl-copy"] : env.DISPLAY ? ["xclip", "-selection", "clipboard"] : [];
  const [program, ...args] = process.platform === "darwin" ? ["pbcopy"] : desktop;
  if (program)
    await execa(program, args, {
      input: text,
      stdout: "ignore",
      stderr: "ignore",
      reject: false,
      timeout: 2000,
      env,
      extendEnv: false,
    });
}
