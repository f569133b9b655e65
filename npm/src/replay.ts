import { child, environmentNow } from "./child";
import { callback, checked, count, duration, invocationShape, misuse, optional, text, type Shape } from "./shape";
import type { Invocation, ReplayStatus } from "./types";

export interface ReplayWindowOptions {
  /** How many hashes it holds; the least recently seen goes first. Default 1,000. */
  size?: number | undefined;
  /** How long a hash stays after it was last seen. Default an hour. */
  maxAgeMs?: number | undefined;
  /** Another name for `size`. */
  capacity?: number | undefined;
  /** Another name for `maxAgeMs`. */
  ttlMs?: number | undefined;
  /** The clock, in milliseconds. Default `Date.now`. */
  now?: (() => number) | undefined;
}

const optionsShape: Shape<ReplayWindowOptions> = {
  size: optional(count),
  maxAgeMs: optional(duration),
  capacity: optional(count),
  ttlMs: optional(duration),
  now: optional(callback),
};

/** Remembers the hashes of recent calls, so that a repeated one is reported or, with `blockOnReplay`, denied. */
export class ReplayWindow {
  readonly capacity: number;
  readonly maxAgeMs: number;
  private readonly now: () => number;
  /** Oldest first. They are kept here so that the death of the guard's process lets no replay through. */
  private readonly lastSeen = new Map<string, number>();

  constructor(options: ReplayWindowOptions = {}) {
    const { size, capacity, maxAgeMs, ttlMs, now } = checked(options, "a replay window", optionsShape, misuse);
    if ((size && capacity) || (maxAgeMs && ttlMs)) throw misuse("a replay window takes size or capacity, and maxAgeMs or ttlMs, not both");
    this.capacity = size ?? capacity ?? 1000;
    this.maxAgeMs = maxAgeMs ?? ttlMs ?? 3_600_000;
    this.now = now ?? (() => Date.now());
  }

  /** Gives a call's canonical hash and whether it was seen. It records nothing. */
  async check(call: Invocation & { executable: string }): Promise<ReplayStatus> {
    const { executable, ...rest } = checked(call, "a call", { executable: text, ...invocationShape }, misuse);
    return this.peek(await child().ask<string>({ op: "hash", call: { command: executable, ...rest } }, environmentNow()));
  }

  /** Says whether a hash was seen. It records nothing. */
  peek(canonicalHash: string): ReplayStatus {
    const windowSize = this.size();
    const lastSeenAtMs = this.lastSeen.get(canonicalHash);
    if (lastSeenAtMs === undefined) return { canonicalHash, isReplay: false, windowSize };
    return { canonicalHash, isReplay: true, lastSeenAtMs, windowSize };
  }

  /** Says whether a hash was seen before, and records it as seen now. */
  record(canonicalHash: string): ReplayStatus {
    const before = this.peek(canonicalHash);
    this.lastSeen.delete(canonicalHash);
    this.lastSeen.set(canonicalHash, this.now());
    return { ...before, windowSize: this.size() };
  }

  /** How many hashes it holds now. */
  size(): number {
    const now = this.now();
    for (const [hash, seenAtMs] of this.lastSeen) {
      if (this.lastSeen.size <= this.capacity && now - seenAtMs <= this.maxAgeMs) break;
      this.lastSeen.delete(hash);
    }
    return this.lastSeen.size;
  }

  clear(): void {
    this.lastSeen.clear();
  }
}
