import { child, environmentNow, type Listeners } from "./child";
import { ShellguardDenied, ShellguardError } from "./errors";
import { AllowlistRegistry } from "./registry";
import { ReplayWindow } from "./replay";
import { abortSignal, callback, checked, count, duration, flag, invocationShape, misuse, mustBe, optional, text, texts, type Shape } from "./shape";
import type { Call, ExecCall, ExecResult, SandboxStatus, SpawnCall, SpawnResult, Trust } from "./types";

export interface GuardOptions {
  registry: AllowlistRegistry;
  /** Without a window no replay is noticed, and the trust tier is at most `HIGH`. */
  replay?: ReplayWindow | undefined;
  /**
   * Folders that the command may read. By default the working directory, unless that is the home folder or above it,
   * in which case there is none.
   */
  roots?: readonly string[] | undefined;
  /** Runs without the sandbox, on any machine. The allowlist, clean environment, timeout and output caps remain. */
  unconfined?: boolean | undefined;
  /** A cgroup v2 folder below which each command gets its own. Default `$SHELLGUARD_CGROUP`. */
  cgroupParent?: string | undefined;
  /** Ends the command. The call rejects with the signal's reason once its processes are gone. */
  signal?: AbortSignal | undefined;
}

export interface SpawnOptions extends GuardOptions {
  /** Gets the output as it comes, in Buffers. An exception ends the command, and the call rejects with it. */
  onStdout?: ((chunk: Uint8Array) => void) | undefined;
  onStderr?: ((chunk: Uint8Array) => void) | undefined;
}

const optionsShape: Shape<GuardOptions> = {
  registry: mustBe("an AllowlistRegistry", (value) => value instanceof AllowlistRegistry),
  replay: optional(mustBe("a ReplayWindow", (value) => value instanceof ReplayWindow)),
  roots: optional(texts),
  unconfined: optional(flag),
  cgroupParent: optional(text),
  signal: optional(abortSignal),
};
const spawnOptionsShape: Shape<SpawnOptions> = { ...optionsShape, onStdout: optional(callback), onStderr: optional(callback) };

const callShape: Shape<Call> = {
  toolName: text,
  ...invocationShape,
  timeoutMs: optional(duration),
  fdBudget: optional(count),
  blockOnReplay: optional(flag),
};
const program = mustBe("the entry's executable", (value) => typeof value === "string" && value !== "");
const execShape: Shape<ExecCall> = { ...callShape, command: program };
const spawnShape: Shape<SpawnCall> = {
  ...callShape,
  file: program,
  shell: (value) => (value === undefined || value === false ? undefined : "a shell is never involved: leave out shell"),
};

const denied = (problem: string) => new ShellguardDenied(problem);

/** Gives a function that asks about a call, under the entry, working directory and variables of this moment. */
function asker(call: Partial<ExecCall>, { registry, replay, roots, unconfined, cgroupParent, signal }: GuardOptions) {
  const registration = registry.registrations.get(call.toolName ?? "");
  const request = { call: JSON.parse(JSON.stringify(call)) as object, roots, unconfined, cgroupParent, replay: replay !== undefined, dir: process.cwd() };
  const environment = environmentNow();
  return <Result>(operation: object, listeners: Listeners = {}): Promise<Result> => {
    signal?.throwIfAborted();
    const guard = child();
    return guard.ask({ ...request, ...operation, entryId: guard.idOf(registration) }, environment, { ...listeners, signal });
  };
}

async function run(call: Partial<ExecCall>, options: GuardOptions, listeners: Listeners): Promise<SpawnResult> {
  const { replay, signal } = options;
  if (call.blockOnReplay && !replay) throw denied("blockOnReplay needs a replay window among the options");
  const ask = asker(call, options);
  let lastSeenAtMs: number | undefined;
  if (replay) {
    const hash = await ask<string>({ op: "check" });
    signal?.throwIfAborted();
    const seen = replay.peek(hash);
    // The guard will refuse this call, and a refused call is not recorded.
    if (!(seen.isReplay && call.blockOnReplay)) replay.record(hash);
    lastSeenAtMs = seen.lastSeenAtMs;
  }
  return ask({ op: "run", lastSeenAtMs, stdout: listeners.onStdout !== undefined, stderr: listeners.onStderr !== undefined }, listeners);
}

/**
 * Runs a command that the registry admits, in the sandbox and without a shell, and gives its output as UTF-8. A
 * non-zero exit is a result. A refusal or a limit rejects with a `ShellguardError`.
 */
export async function guardExec(call: ExecCall, options: GuardOptions): Promise<ExecResult> {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const output = () => ({ stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() });
  try {
    const { pid, fdBudget, stdoutHash, stderrHash, ...outcome } = await run(
      checked(call, "a call", execShape, denied),
      checked(options, "options", optionsShape, misuse),
      { onStdout: (chunk) => stdout.push(chunk), onStderr: (chunk) => stderr.push(chunk) },
    );
    return { ...output(), ...outcome };
  } catch (error) {
    if (error instanceof ShellguardError && "stdoutHash" in error.meta) {
      delete error.meta.stdoutHash;
      delete error.meta.stderrHash;
      Object.assign(error.meta, output());
    }
    throw error;
  }
}

/** Like `guardExec`, but streams the output to `onStdout` and `onStderr`, if given, and keeps only its hashes. */
export async function guardSpawn(call: SpawnCall, options: SpawnOptions): Promise<SpawnResult> {
  const { file, shell, ...rest } = checked(call, "a call", spawnShape, denied);
  const { onStdout, onStderr, ...guardOptions } = checked(options, "options", spawnOptionsShape, misuse);
  return run({ ...rest, command: file }, guardOptions, { onStdout, onStderr });
}

async function describe<Result>(op: string, toolName: string, options: GuardOptions): Promise<Result> {
  return asker(checked({ toolName }, "a call", { toolName: text }, misuse), checked(options, "options", optionsShape, misuse))({ op });
}

/** Says which limits and layers a tool's commands would run under, on this machine and with these options. */
export function sandboxStatus(toolName: string, options: GuardOptions): Promise<SandboxStatus> {
  return describe("status", toolName, options);
}

/** Rates a tool by what would be in force, with the reasons and what would raise its tier. */
export function trustTier(toolName: string, options: GuardOptions): Promise<Trust> {
  return describe("trust", toolName, options);
}
