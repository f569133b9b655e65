import { AllowlistRegistry } from "./registry";
import { ReplayWindow } from "./replay";
import { abortSignal, callback, flag, mustBe, optional, text, texts, type Shape } from "./shape";
import type { Entry } from "./types";

export interface GuardOptions<Known extends Entry = Entry> {
  registry: AllowlistRegistry<Known>;
  /** Without a window no replay is noticed, and the trust tier is at most `HIGH`. */
  replay?: ReplayWindow | undefined;
  /**
   * Folders that the command may read. By default those of the entry's policy, or else the working directory, unless
   * that is the home folder, above it, a hidden folder of it or one of the system's, in which case there is none.
   */
  roots?: readonly string[] | undefined;
  /** Globs that hold for every entry, beside its own. */
  denyRead?: readonly string[] | undefined;
  denyWrite?: readonly string[] | undefined;
  /** Runs without the sandbox, on any machine. The allowlist, clean environment, timeout and output caps remain. */
  unconfined?: boolean | undefined;
  /** A cgroup v2 folder below which each command gets its own. Default `$SHELLGUARD_CGROUP`. */
  cgroupParent?: string | undefined;
  /** Ends the command. The call rejects with the signal's reason once its processes are gone. */
  signal?: AbortSignal | undefined;
}

export interface SpawnOptions<Known extends Entry = Entry> extends GuardOptions<Known> {
  /** Gets the output as it comes, in Buffers. An exception ends the command, and the call rejects with it. */
  onStdout?: ((chunk: Uint8Array) => void) | undefined;
  onStderr?: ((chunk: Uint8Array) => void) | undefined;
}

/** @internal */
export const optionsShape: Shape<GuardOptions> = {
  registry: mustBe("an AllowlistRegistry", (value) => value instanceof AllowlistRegistry),
  replay: optional(mustBe("a ReplayWindow", (value) => value instanceof ReplayWindow)),
  roots: optional(texts),
  denyRead: optional(texts),
  denyWrite: optional(texts),
  unconfined: optional(flag),
  cgroupParent: optional(text),
  signal: optional(abortSignal),
};

/** @internal */
export const spawnOptionsShape: Shape<SpawnOptions> = { ...optionsShape, onStdout: optional(callback), onStderr: optional(callback) };
