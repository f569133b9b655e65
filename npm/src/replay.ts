import { child } from "./child";
import { checked, count, duration, invocationShape, misuse, optional, text } from "./shape";
import type { Invocation, ReplayStatus } from "./types";

export interface ReplayWindowOptions {
  /** How many hashes it holds; the least recently seen goes first. Default 1,000. */
  size?: number | undefined;
  /** How long a hash stays after it was last seen. Default an hour. */
  maxAgeMs?: number | undefined;
}

/** Remembers the hashes of recent calls, so that a repeated one is reported or, with `blockOnReplay`, denied. */
export class ReplayWindow {
  readonly size: number;
  readonly maxAgeMs: number;
  /** What the child reported as recorded, oldest first, to hand to the next child should this one die. */
  private readonly recorded = new Map<string, number>();

  constructor(options: ReplayWindowOptions = {}) {
    const { size, maxAgeMs } = checked(options, "a replay window", { size: optional(count), maxAgeMs: optional(duration) }, misuse);
    this.size = size ?? 1000;
    this.maxAgeMs = maxAgeMs ?? 3_600_000;
  }

  /** Gives a call's canonical hash and whether it was seen. It records nothing. */
  async check(call: Invocation & { executable: string }): Promise<ReplayStatus> {
    const { executable, ...rest } = checked(call, "a call", { executable: text, ...invocationShape }, misuse);
    const guard = child();
    return guard.ask({ op: "replay", windowId: guard.idOf(this), call: { command: executable, ...rest } });
  }

  /** @internal */
  noteRecorded(hash: string): void {
    this.recorded.delete(hash);
    this.recorded.set(hash, Date.now());
    if (this.recorded.size > this.size) this.recorded.delete(this.recorded.keys().next().value as string);
  }

  /** @internal */
  describe(): { request: object } {
    const window = { size: this.size, maxAgeMs: this.maxAgeMs, seen: Object.fromEntries(this.recorded) };
    return { request: { op: "window", window } };
  }
}
