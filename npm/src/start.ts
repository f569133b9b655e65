import { constants } from "node:os";
import { PassThrough, Readable } from "node:stream";
/** @ts-ignore Without Node's types the streams are untyped, and the rest of the package still compiles. */
import type * as stream from "node:stream";
import { denied, execShape, run, type CommandCall } from "./call";
import { optionsShape, type GuardOptions } from "./options";
import type { ParamsFor } from "./params";
import { Frame } from "./protocol";
import { checked, misuse } from "./shape";
import type { Call, Entry, ExecCall, Outcome } from "./types";

/** A long-running command. */
export interface GuardProcess {
  readonly pid: number;
  /** Null unless the entry says `stdin: true` and the call brought none. */
  readonly stdin: stream.Writable | null;
  /** The command waits while one of these is full, so read each, or call its `resume`. */
  readonly stdout: stream.Readable;
  readonly stderr: stream.Readable;
  /**
   * Ends the command and all that it started, and resolves once they are gone. With a signal, such as `SIGTERM`, it only
   * sends that to the command's first process.
   */
  kill(signal?: string): Promise<void>;
  /** Gives how the command ended, once all its processes are gone. It rejects as `guardExec` does. */
  wait(): Promise<Outcome>;
}

/** Starts an entry that is `longRunning`, and resolves once it runs. It ends with `kill`, the options' `signal`, or Node. */
export async function guardStart<Known extends Entry, Name extends string>(
  call: Call<Name, ParamsFor<Known, Name>> & Partial<Pick<ExecCall, "command">>,
  options: GuardOptions<Known>,
): Promise<GuardProcess> {
  const ownCall = checked(call as CommandCall, "a call", execShape, denied);
  const ownOptions = checked<GuardOptions>(options, "options", optionsShape, misuse);
  const stdin = ownCall.stdin === undefined && ownOptions.registry.get(ownCall.toolName)?.stdin === true ? input() : null;
  let tell: (request: object) => void;
  const stdout = output(Frame.Stdout, (request) => tell(request));
  const stderr = output(Frame.Stderr, (request) => tell(request));

  return new Promise((resolve, reject) => {
    const onStarted = (pid: number, tellGuard: typeof tell) => {
      tell = tellGuard;
      resolve({ pid, stdin, stdout: stdout.stream, stderr: stderr.stream, kill, wait: () => ended });
    };
    const listeners = { onStarted, onStdout: stdout.push, onStderr: stderr.push };
    const ended = run<Outcome>("start", { ...ownCall, stdin: stdin ?? ownCall.stdin }, ownOptions, listeners);
    const gone = ended.catch(reject).then(() => {
      for (const { push } of [stdout, stderr]) push(new Uint8Array());
    });
    async function kill(signal?: string): Promise<void> {
      tell({ op: "kill", signal: signal === undefined ? 0 : signalNumber(signal) });
      if (signal === undefined) await gone;
    }
  });
}

function input(): PassThrough {
  return new PassThrough({
    destroy(error, done) {
      // Lets go of a write that waits for room, which would otherwise never be called back.
      this._read(0);
      done(error);
    },
  });
}

/** Gives a stream that asks the guard for each piece, and a function that takes those. An empty one is the end. */
function output(kind: Frame, tell: (request: object) => void) {
  let ended = false;
  const stream = new Readable({
    read: () => tell({ op: "read", stream: kind }),
    destroy(error, done) {
      if (!ended) tell({ op: "close", stream: kind });
      done(error);
    },
  });
  function push(piece: Uint8Array): void {
    if (ended) return;
    ended = piece.length === 0;
    stream.push(ended ? null : piece);
  }
  return { stream, push };
}

function signalNumber(name: string): number {
  const number: unknown = Reflect.get(constants.signals, name);
  if (typeof number !== "number") throw misuse("a signal is a name such as SIGTERM");
  return number;
}
