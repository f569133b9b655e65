import { spawnSync } from "node:child_process";
import { binaryPath } from "./binary";
import { errorFrom, ShellguardError, type ErrorJSON } from "./errors";

/** Runs `shellguard bridge` on a JSON value, and waits for the one that it prints. Its refusal of the value is a `TypeError`. */
export function runNow<Output>(command: string[], input: unknown, env = process.env): Output {
  const options = { input: JSON.stringify(input), env, encoding: "utf8", maxBuffer: Infinity, windowsHide: true } as const;
  const { error, status, signal, stdout, stderr } = spawnSync(binaryPath(), ["bridge", ...command], options);
  if (status === 0) return JSON.parse(stdout) as Output;
  const cause = stderr?.trim() || error?.message || signal || `exit code ${status}`;
  if (status === 2) throw new TypeError(cause);
  throw new ShellguardError("SHELLGUARD_START_FAILED", `the shellguard program gave no answer: ${cause}`);
}

/** Asks the guard one question. internal/bridge/question.go is the other side. */
export function askNow<Result>(question: object, environment?: string): Result {
  const reply = runNow<{ result: Result } | ErrorJSON>(["ask"], question, environment ? JSON.parse(environment) : undefined);
  if ("error" in reply) throw errorFrom(reply);
  return reply.result;
}
