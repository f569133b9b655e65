import { asker, callShape, denied, execShape, program, run, type CommandCall } from "./call";
import { ShellguardError } from "./errors";
import { optionsShape, spawnOptionsShape, type GuardOptions, type SpawnOptions } from "./options";
import type { ParamsFor } from "./params";
import { checked, misuse, text, type Shape } from "./shape";
import type { Call, Entry, ExecCall, ExecResult, SandboxStatus, SpawnCall, SpawnResult, Trust } from "./types";

const spawnShape: Shape<SpawnCall> = {
  ...callShape,
  file: program,
  shell: (value) => (value === undefined || value === false ? undefined : "a shell is never involved: leave out shell"),
};

/**
 * Runs a command that the registry admits, in the sandbox and without a shell, and gives its output as UTF-8. A
 * non-zero exit is a result. A refusal or a limit rejects with a `ShellguardError`.
 */
export async function guardExec<Known extends Entry, Name extends string>(
  call: Call<Name, ParamsFor<Known, Name>> & Partial<Pick<ExecCall, "command">>,
  options: GuardOptions<Known>,
): Promise<ExecResult> {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const output = () => ({ stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() });
  try {
    const { pid, fdBudget, stdoutHash, stderrHash, ...outcome } = await run<SpawnResult>(
      "run",
      checked(call as CommandCall, "a call", execShape, denied),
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
export async function guardSpawn<Known extends Entry, Name extends string>(
  call: Call<Name, ParamsFor<Known, Name>> & Partial<Pick<SpawnCall, "file" | "shell">>,
  options: SpawnOptions<Known>,
): Promise<SpawnResult> {
  const { file, shell, ...rest } = checked(call as SpawnCall, "a call", spawnShape, denied);
  const { onStdout, onStderr, ...guardOptions } = checked(options, "options", spawnOptionsShape, misuse);
  return run("run", { ...rest, command: file }, guardOptions, { onStdout, onStderr });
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
