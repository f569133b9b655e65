import { child, environmentNow, type Listeners } from "./child";
import { ShellguardDenied } from "./errors";
import { inputSource, openInput } from "./input";
import type { GuardOptions } from "./options";
import { byName, count, duration, flag, invocationShape, mustBe, optional, paramValue, text, type Shape } from "./shape";
import type { Call, ExecCall } from "./types";

export type CommandCall = Call & Partial<ExecCall>;

export const callShape: Shape<Call> = {
  toolName: text,
  ...invocationShape,
  params: optional(byName(paramValue)),
  stdin: optional(inputSource),
  timeoutMs: optional(duration),
  fdBudget: optional(count),
  blockOnReplay: optional(flag),
};
export const program = optional(mustBe("the entry's executable", (value) => typeof value === "string" && value !== ""));
export const execShape: Shape<CommandCall> = { ...callShape, command: program };

export const denied = (problem: string) => new ShellguardDenied(problem);

/** Gives a function that asks about a call, as the call, its entry, the working directory and the variables are now. */
export function asker({ stdin, ...call }: CommandCall, { registry, replay, signal, ...settings }: GuardOptions) {
  const registration = registry.registrations.get(call.toolName);
  const request = {
    ...settings,
    call: { ...JSON.parse(JSON.stringify(call)), hasStdin: stdin !== undefined },
    replay: replay !== undefined,
    policies: [...registry.policyFiles],
    dir: process.cwd(),
  };
  const environment = environmentNow();
  return <Result>(operation: object, listeners: Listeners = {}): Promise<Result> => {
    signal?.throwIfAborted();
    const guard = child();
    return guard.ask({ ...request, ...operation, entryId: guard.idOf(registration) }, environment, { ...listeners, signal });
  };
}

/** Has the guard run a call, and gives how it ended. */
export async function run<Result>(op: "run" | "start", call: CommandCall, options: GuardOptions, listeners: Listeners): Promise<Result> {
  const { registry, replay, signal } = options;
  const input = call.stdin === undefined ? undefined : openInput(call.stdin);
  try {
    if (call.blockOnReplay && !replay) throw denied("blockOnReplay needs a replay window among the options");
    const ask = asker(call, options);
    let lastSeenAtMs: number | undefined;
    // The guard refuses an entry of the other kind, but only at the second step.
    if (replay && Boolean(registry.registrations.get(call.toolName)?.entry.longRunning) === (op === "start")) {
      const hash = await ask<string>({ op: "check" });
      signal?.throwIfAborted();
      const seen = replay.peek(hash);
      // The guard will refuse this call, and a refused call is not recorded.
      if (!(seen.isReplay && call.blockOnReplay)) replay.record(hash);
      lastSeenAtMs = seen.lastSeenAtMs;
    }
    const wanted = { stdout: listeners.onStdout !== undefined, stderr: listeners.onStderr !== undefined };
    return await ask({ op, lastSeenAtMs, ...wanted }, { ...listeners, nextInput: input?.next });
  } finally {
    input?.close();
  }
}
