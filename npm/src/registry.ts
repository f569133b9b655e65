import { spawnSync } from "node:child_process";
import { basename, resolve } from "node:path";
import { binaryPath } from "./binary";
import { environmentNow, type Resident } from "./child";
import { errorFrom, ShellguardError, type ErrorJSON } from "./errors";
import { checked, flag, optional, text, texts, type Shape } from "./shape";
import type { AllowlistEntry } from "./types";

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
  pinned: AllowlistEntry;
}

const invalid = (problem: string) => new ShellguardError(problem, "SHELLGUARD_INVALID_REGISTRATION");

/** Has Go check an entry and resolve its program and paths. */
function pin(entry: AllowlistEntry): AllowlistEntry {
  const options = { input: JSON.stringify(entry), encoding: "utf8", maxBuffer: Infinity, windowsHide: true } as const;
  const { error, status, signal, stdout, stderr } = spawnSync(binaryPath(), ["bridge", "pin"], options);
  if (status !== 0) {
    const cause = stderr?.trim() || error?.message || signal || `exit code ${status}`;
    throw new ShellguardError(`the guard could not check the entry: ${cause}`, "SHELLGUARD_START_FAILED");
  }
  const reply = JSON.parse(stdout) as { entry: AllowlistEntry } | ErrorJSON;
  if ("error" in reply) throw errorFrom(reply);
  return reply.entry;
}

/** The allowlist: what each tool may run. A call that no entry admits is denied. */
export class AllowlistRegistry {
  /** @internal */
  readonly registrations = new Map<string, Registration>();

  /** Adds an entry. Throws `SHELLGUARD_INVALID_REGISTRATION` if it is invalid or its name is taken. */
  register(entry: AllowlistEntry): void {
    const own = checked(entry, "an entry", entryShape, invalid);
    if (this.has(own.toolName)) throw invalid(`tool ${JSON.stringify(own.toolName)} is already registered`);
    // A child learns of the entry at its first call, by when the working directory and PATH may be others.
    own.exec = own.exec?.map((program) => (basename(program) === program ? program : resolve(program)));
    const environment = environmentNow();
    const pinned = pin(own);
    const describe = () => ({ request: { op: "entry", entry: own, pinned }, environment });
    this.registrations.set(own.toolName, { pinned, describe });
  }

  /** Takes an entry out, and says whether there was one. Calls that were made go on. */
  remove(toolName: string): boolean {
    return this.registrations.delete(toolName);
  }

  has(toolName: string): boolean {
    return this.registrations.has(toolName);
  }

  /** Gives a copy of an entry, with its profile filled in and its executable and paths absolute. */
  get(toolName: string): AllowlistEntry | undefined {
    return structuredClone(this.registrations.get(toolName)?.pinned);
  }

  /** Gives every entry as `get` does, in the order of registration. */
  list(): AllowlistEntry[] {
    return Array.from(this.registrations.values(), ({ pinned }) => structuredClone(pinned));
  }
}
