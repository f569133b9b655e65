import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import { binaryPath } from "./binary";
import { errorFrom, ShellguardError, type ErrorJSON } from "./errors";
import { Frame, frameReader } from "./protocol";

/** An entry, which a child keeps and each new child must be told of. */
export interface Resident {
  /** The entry as Go resolved it, for Go alone to read. */
  pin: string;
  /** The variables when it was registered. */
  environment: string;
}

export interface Listeners {
  signal?: AbortSignal | undefined;
  onStdout?: ((chunk: Buffer) => void) | undefined;
  onStderr?: ((chunk: Buffer) => void) | undefined;
  /** Gives the next piece of stdin, or an empty one at its end. */
  nextInput?: (() => Promise<Uint8Array>) | undefined;
  /** Gets a long-running command's id, and a function that sends a request about it. */
  onStarted?: ((pid: number, tell: (request: object) => void) => void) | undefined;
}

interface Pending extends Listeners {
  resolve(result: unknown): void;
  reject(error: unknown): void;
  /** Set once the call is being ended. It rejects with this reason when its processes are gone. */
  cancelled?: { reason: unknown };
}

let current: Child | undefined;

/** The guard's process, started if there is none. */
export function child(): Child {
  return (current ??= new Child());
}

/** The variables as they are now, as JSON. */
export function environmentNow(): string {
  return JSON.stringify(process.env);
}

const keptStderrLength = 2000;

export class Child {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #pending = new Map<number, Pending>();
  readonly #residents = new WeakMap<Resident, number>();
  readonly #collected = new FinalizationRegistry<number>((id) => this.#send({ op: "forget", id }));
  #lastId = 0;
  #environment = "";

  constructor() {
    // In a session of its own, Ctrl-C is Node's to act on. The child goes when its stdin closes, however Node ends.
    this.#process = spawn(binaryPath(), ["bridge"], { detached: process.platform !== "win32", windowsHide: true });
    this.#process.on("error", (error) => {
      this.#end(new ShellguardError("SHELLGUARD_START_FAILED", `the guard's process did not start: ${error.message}`));
    });
    // Out of descriptors, Node makes no pipes and reports an error.
    if (!this.#process.stdin) return;

    let stderr = "";
    this.#process.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(0, keptStderrLength)));
    this.#process.stdout.on("data", frameReader((kind, id, payload) => this.#receive(kind, id, payload)));
    // A write fails only when the child is gone, which "close" reports.
    this.#process.stdin.on("error", () => {});
    this.#process.on("close", (exitCode, signal) => {
      const message = `the guard's process ended (${signal ?? `exit code ${exitCode}`}) during the call. ${stderr}`;
      this.#end(new ShellguardError("SHELLGUARD_INTERRUPTED", message.trim(), { exitCode, signal }));
    });
    this.#keepNodeAlive(false);
  }

  /** Gives the id under which the child knows a resident, telling it first if need be. */
  idOf(resident: Resident | undefined): number {
    if (!resident) return 0;
    let id = this.#residents.get(resident);
    if (id === undefined) {
      id = ++this.#lastId;
      this.#send({ op: "entry", id, pin: resident.pin }, resident.environment);
      this.#residents.set(resident, id);
      this.#collected.register(resident, id);
    }
    return id;
  }

  async ask<Result>(request: object, environment: string, listeners: Listeners = {}): Promise<Result> {
    const id = ++this.#lastId;
    const { signal } = listeners;
    const abort = () => this.#cancel(id, signal?.reason);
    signal?.addEventListener("abort", abort);
    try {
      this.#send({ ...request, id }, environment);
      return await new Promise<Result>((resolve, reject) => {
        this.#pending.set(id, { ...listeners, resolve, reject });
        this.#keepNodeAlive(true);
      });
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  #send(request: object, environment = this.#environment): void {
    let text = JSON.stringify(request);
    if (environment !== this.#environment) text = `{"environment":${environment},${text.slice(1)}`;
    this.#environment = environment;
    this.#process.stdin?.write(`${text}\n`);
  }

  #cancel(id: number, reason: unknown): void {
    const call = this.#pending.get(id);
    if (!call || call.cancelled) return;
    call.cancelled = { reason };
    this.#send({ op: "cancel", id });
  }

  #receive(kind: Frame, id: number, payload: Buffer): void {
    const call = this.#pending.get(id);
    if (!call) return;
    if (kind === Frame.Started) return call.onStarted?.(Number(payload), (request) => this.#pending.has(id) && this.#send({ ...request, id }));
    if (kind === Frame.WantsInput) return void this.#feed(id, call);
    if (kind === Frame.Stdout || kind === Frame.Stderr) {
      try {
        if (!call.cancelled) (kind === Frame.Stdout ? call.onStdout : call.onStderr)?.(payload);
      } catch (error) {
        this.#cancel(id, error);
      }
      return;
    }
    this.#pending.delete(id);
    this.#keepNodeAlive(this.#pending.size > 0);
    const reply: unknown = JSON.parse(payload.toString());
    if (call.cancelled) call.reject(call.cancelled.reason);
    else if (kind === Frame.Error) call.reject(errorFrom(reply as ErrorJSON));
    else call.resolve(reply);
  }

  async #feed(id: number, call: Pending): Promise<void> {
    try {
      const piece = await call.nextInput?.();
      if (!piece || !this.#pending.has(id)) return;
      this.#send({ op: "input", id, payloadBytes: piece.length });
      // The child asks for more only once it has read all of this, so its source can't change it meanwhile.
      this.#process.stdin.write(piece);
    } catch (error) {
      // The command gets no end of input, so that it can't take a part for the whole.
      this.#cancel(id, error);
    }
  }

  #keepNodeAlive(busy: boolean): void {
    const { stdin, stdout, stderr } = this.#process;
    for (const handle of [this.#process, ...([stdin, stdout, stderr] as (Socket | undefined)[])]) {
      if (busy) handle?.ref();
      else handle?.unref();
    }
  }

  #end(error: ShellguardError): void {
    if (current === this) current = undefined;
    for (const call of this.#pending.values()) call.reject(call.cancelled ? call.cancelled.reason : error);
    this.#pending.clear();
  }
}
