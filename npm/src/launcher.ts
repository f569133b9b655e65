import { spawn } from "node:child_process";
import { constants } from "node:os";
import { binaryPath } from "./binary";

/** The only exit code that can't be taken for a clean scan, for findings, or for a hook's consent. */
const exitFailed = 2;

const isWindows = process.platform === "win32";
const signals: NodeJS.Signals[] = isWindows
  ? ["SIGINT", "SIGBREAK"]
  : ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"];

function fail(error: Error): never {
  console.error(`mcp-shellguard: ${error.message}`);
  process.exit(exitFailed);
}

/** Runs the Go program in this process's stead: with its stdio, its signals and its exit code. */
export function launch(...command: string[]): void {
  try {
    // Listening starts first, or an early signal would end this process and leave the program running. A Windows
    // console signals the program itself, and kill would give it no time to clean up.
    for (const signal of signals) process.on(signal, () => isWindows || program.kill(signal));
    const program = spawn(binaryPath(), [...command, ...process.argv.slice(2)], { stdio: "inherit" });
    program.on("error", fail);
    program.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? exitFailed)));
  } catch (error) {
    fail(error as Error);
  }
}
