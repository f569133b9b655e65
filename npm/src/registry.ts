import { basename, resolve } from "node:path";
import { environmentNow, type Resident } from "./child";
import { ShellguardError } from "./errors";
import { askNow } from "./question";
import { checked, flag, misuse, optional, text, texts, type Shape } from "./shape";
import type { AllowlistEntry } from "./types";

export interface AllowlistMatchInput {
  toolName: string;
  executable: string;
  args: readonly string[];
  /** By default the working directory. */
  cwd?: string | undefined;
}

export interface AllowlistMatchResult {
  allowed: boolean;
  /** Why not. */
  reason?: string;
  /** The tool's entry, if it has one. */
  entry?: AllowlistEntry;
}

const matchShape: Shape<AllowlistMatchInput> = { toolName: text, executable: text, args: texts, cwd: optional(text) };

const entryShape: Shape<AllowlistEntry> = {
  toolName: text,
  executable: text,
  argsPatterns: texts,
  cwdPattern: optional(text),
  sandboxProfile: optional(text),
  read: optional(texts),
  write: optional(texts),
  exec: optional(texts),
  network: optional(flag),
  env: optional(texts),
};

interface Registration extends Resident {
  entry: { given: AllowlistEntry; pinned: AllowlistEntry };
}

const invalid = (problem: string) => new ShellguardError("SHELLGUARD_INVALID_REGISTRATION", problem);

/** The allowlist: what each tool may run. A call that no entry admits is denied. */
export class AllowlistRegistry {
  /** @internal */
  readonly registrations = new Map<string, Registration>();

  /** Adds an entry, and gives it as `get` does. Throws `SHELLGUARD_INVALID_REGISTRATION` if it is invalid or its name is taken. */
  register(entry: AllowlistEntry): AllowlistEntry {
    const given = checked(entry, "an entry", entryShape, invalid);
    if (this.has(given.toolName)) throw invalid(`tool ${JSON.stringify(given.toolName)} is already registered; remove it first`);
    // A child learns of the entry at its first call, by when the working directory and PATH may be others.
    given.exec = given.exec?.map((program) => (basename(program) === program ? program : resolve(program)));
    const environment = environmentNow();
    const pinned = askNow<AllowlistEntry>({ op: "pin", entry: { given } }, environment);
    this.registrations.set(given.toolName, { entry: { given, pinned }, environment });
    return structuredClone(pinned);
  }

  /** Takes an entry out, and says whether there was one. Calls that were made go on. */
  remove(toolName: string): boolean {
    return this.registrations.delete(toolName);
  }

  /** The same as `remove`. */
  unregister(toolName: string): boolean {
    return this.remove(toolName);
  }

  clear(): void {
    this.registrations.clear();
  }

  /** Says whether a tool's entry admits a program, its arguments and a working directory. It runs and records nothing. */
  match(input: AllowlistMatchInput): AllowlistMatchResult {
    const { toolName, executable, args, cwd } = checked(input, "a call", matchShape, misuse);
    const registration = this.registrations.get(toolName);
    if (!registration) return { allowed: false, reason: `tool ${JSON.stringify(toolName)} is not registered` };
    const entry = structuredClone(registration.entry.pinned);
    try {
      askNow({ op: "match", entry: registration.entry, call: { command: executable, args, cwd: cwd || process.cwd() } }, registration.environment);
      return { allowed: true, entry };
    } catch (error) {
      if (error instanceof ShellguardError && error.code !== "SHELLGUARD_START_FAILED") return { allowed: false, reason: error.message, entry };
      throw error;
    }
  }

  has(toolName: string): boolean {
    return this.registrations.has(toolName);
  }

  /** Gives a copy of an entry, with its profile filled in and its executable and paths absolute. */
  get(toolName: string): AllowlistEntry | undefined {
    return structuredClone(this.registrations.get(toolName)?.entry.pinned);
  }

  /** Gives every entry as `get` does, in the order of registration. */
  list(): AllowlistEntry[] {
    return Array.from(this.registrations.values(), ({ entry }) => structuredClone(entry.pinned));
  }
}
