import { basename, isAbsolute, resolve, sep } from "node:path";
import { environmentNow, type Resident } from "./child";
import { ShellguardError } from "./errors";
import type { Param } from "./params";
import { askNow } from "./question";
import { byName, checked, count, flag, listOf, misuse, mustBe, optional, paramValue, shaped, text, texts, type Shape } from "./shape";
import type { AllowlistEntry, Entry, EntryBase, RegisteredEntry, TemplateEntry } from "./types";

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
  entry?: RegisteredEntry;
}

const matchShape: Shape<AllowlistMatchInput> = { toolName: text, executable: text, args: texts, cwd: optional(text) };

const integer = mustBe("a whole number", Number.isSafeInteger);
const paramShape: Shape<Param> = {
  type: text,
  description: optional(text),
  optional: optional(flag),
  default: paramValue,
  list: optional(flag),
  min: optional(integer),
  max: optional(integer),
  flag: optional(text),
  values: optional(texts),
  pattern: optional(text),
};

type AnyEntry = Partial<AllowlistEntry & TemplateEntry> & EntryBase;

const entryShape: Shape<AnyEntry> = {
  toolName: text,
  executable: text,
  description: optional(text),
  argsPatterns: texts,
  argv: optional(listOf((value, name) => (Array.isArray(value) ? texts : text)(value, name), "an array")),
  params: optional(byName(shaped(paramShape))),
  runsInput: optional(flag),
  stdin: optional(mustBe('a boolean or "{NAME}"', (value) => typeof value === "boolean" || typeof value === "string")),
  longRunning: optional(flag),
  maxBytes: optional(count),
  cwdPattern: optional(text),
  sandboxProfile: optional(text),
  read: optional(texts),
  write: optional(texts),
  writeInRoots: optional(texts),
  exec: optional(texts),
  network: optional(flag),
  hosts: optional(texts),
  sockets: optional(texts),
  denyRead: optional(texts),
  denyWrite: optional(texts),
  env: optional(texts),
};
// Only a template may leave out its patterns. Any other entry would then admit all arguments by an oversight.
const templateShape: Shape<AnyEntry> = { ...entryShape, argsPatterns: optional(texts) };

/** Go has a field for each of the two meanings of `stdin`. */
interface Pinned {
  entry: RegisteredEntry & { stdinFrom?: `{${string}}` };
  pin: string;
}

interface Registration extends Resident {
  entry: RegisteredEntry;
}

const invalid = (problem: string) => new ShellguardError("SHELLGUARD_INVALID_REGISTRATION", problem);

/** The allowlist: what each tool may run. A call that no entry admits is denied. */
export class AllowlistRegistry<const Known extends Entry = Entry> {
  /** @internal */
  readonly registrations = new Map<string, Registration>();
  /** @internal */
  readonly policyFiles = new Set<string>();
  /** Only a type: it carries the constructor's entries to the calls. */
  declare protected readonly known?: Known;

  /** Registers these entries. TypeScript then checks each call's `params` against its tool's template. */
  constructor(entries: readonly Known[] = []) {
    for (const entry of entries) this.register(entry);
  }

  /** Adds an entry, and gives it as `get` does. Throws `SHELLGUARD_INVALID_REGISTRATION` if it is invalid or its name is taken. */
  register(entry: Entry): RegisteredEntry {
    const shape = (entry as AnyEntry | null)?.argv === undefined ? entryShape : templateShape;
    const { stdin, ...given } = checked<AnyEntry>(entry, "an entry", shape, invalid);
    this.refuseTaken(given.toolName);
    // A child learns of the entry at its first call, by when the working directory and PATH may be others.
    given.exec = given.exec?.map((program) => (basename(program) === program ? program : resolve(program)));
    const pinned = askNow<Pinned>({ op: "pin", entry: { ...given, [typeof stdin === "string" ? "stdinFrom" : "stdin"]: stdin } });
    return this.add([pinned])[0] as RegisteredEntry;
  }

  /**
   * Adds the entries of a policy file, or of `builtin:NAME`, and gives them. They keep the policy's roots, unless a call
   * has its own. If one is invalid or another entry has its name, it throws as `register` does, and adds none.
   */
  load(policy: string): RegisteredEntry[] {
    checked({ policy }, "a policy", { policy: text }, misuse);
    const { entries, files } = askNow<{ entries: Pinned[]; files: string[] }>({ op: "load", policy });
    // Two policies may share a tool, as the shipped ones for git do.
    for (const { entry, pin } of entries) if (this.registrations.get(entry.toolName)?.pin !== pin) this.refuseTaken(entry.toolName);
    const added = this.add(entries);
    for (const file of files) this.policyFiles.add(file);
    return added;
  }

  private refuseTaken(toolName: string): void {
    if (this.has(toolName)) throw invalid(`tool ${JSON.stringify(toolName)} is already registered; remove it first`);
  }

  private add(entries: Pinned[]): RegisteredEntry[] {
    const environment = environmentNow();
    return entries.map(({ pin, entry: { stdinFrom, ...entry } }) => {
      if (stdinFrom) entry.stdin = stdinFrom;
      this.registrations.set(entry.toolName, { entry, pin, environment });
      return structuredClone(entry);
    });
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
    const { pin, environment } = this.registrations.get(toolName) ?? {};
    const entry = this.get(toolName);
    try {
      if (executable === "") throw invalid("the executable is missing");
      askNow({ op: "match", pin, call: { toolName, command: executable, args, cwd: cwd && (isAbsolute(cwd) ? cwd : process.cwd() + sep + cwd) } }, environment);
      return { allowed: true, entry };
    } catch (error) {
      if (!(error instanceof ShellguardError) || error.code === "SHELLGUARD_START_FAILED") throw error;
      return { allowed: false, reason: error.message, ...(entry && { entry }) };
    }
  }

  has(toolName: string): boolean {
    return this.registrations.has(toolName);
  }

  /** Gives a copy of an entry, with its profile filled in and its executable and paths absolute. */
  get(toolName: string): RegisteredEntry | undefined {
    return structuredClone(this.registrations.get(toolName)?.entry);
  }

  /** Gives every entry as `get` does, in the order of registration. */
  list(): RegisteredEntry[] {
    return Array.from(this.registrations.values(), ({ entry }) => structuredClone(entry));
  }
}
