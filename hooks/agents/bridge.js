// A plugin of git loci. `git loci hook uninstall --harness @HARNESS@` removes it.
import { spawn } from "node:child_process";

/** Run our hook, and give the text that it has for the model. This never fails. */
function hook(moment, cwd, input) {
  return new Promise((resolve) => {
    let text = "";
    const child = spawn("/bin/sh", ["-c", `@COMMAND@`], {
      cwd,
      // A run without a terminal ends its process group as soon as the turn is over.
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
      timeout: @TIMEOUT@ * 1000,
    });
    child.on("error", () => resolve(""));
    child.on("close", () => resolve(text.trim()));
    child.stdout.setEncoding("utf8").on("data", (chunk) => (text += chunk));
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
  }).catch(() => "");
}

