import type { Param, Params } from "./params";

/** A set of resource limits. Confinement is the same in all. */
export type SandboxProfile = "strict" | "standard" | "permissive";

/** How well a tool is guarded, from what is really in force. Higher is safer. */
export type TrustTier = "LOW" | "MEDIUM" | "HIGH" | "CRITICAL";

/** What one tool may run, with its arguments given by patterns. */
export interface AllowlistEntry extends EntryBase {
  /**
   * RE2 patterns, one of which each argument must match as a whole. An argument that starts with a dash matches only
   * where the pattern spells that dash as a literal. An empty list allows any arguments.
   */
  argsPatterns: readonly string[];
}

/** What one tool may run, as a command with typed parameters. */
export interface TemplateEntry extends EntryBase {
  /** The arguments, in which `{NAME}` stands for a parameter. A nested list is left out unless all its parameters are given. */
  argv: readonly (string | readonly string[])[];
  params?: Readonly<Record<string, Param>> | undefined;
  /** Waives the proof that no parameter can become an option, a shell line, code or a program. */
  runsInput?: boolean | undefined;
}

export type Entry = AllowlistEntry | TemplateEntry;

/** An entry as the registry gives it back. A template's `argsPatterns` are empty. */
export type RegisteredEntry = AllowlistEntry & Partial<TemplateEntry> & { sandboxProfile: SandboxProfile };

export interface EntryBase {
  toolName: string;
  /** An absolute path, or a name that is looked up on `PATH` at registration. */
  executable: string;
  description?: string | undefined;
  /** True lets a call have `stdin`. `"{NAME}"` feeds a template's parameter to the command instead. */
  stdin?: boolean | `{${string}}` | undefined;
  /** Lifts the timeout and the output caps. Such an entry is started with `guardStart`. */
  longRunning?: boolean | undefined;
  /** How much output an MCP server's reply should hold. The guard itself cuts nothing. */
  maxBytes?: number | undefined;
  /** A glob for the real working directory. */
  cwdPattern?: string | undefined;
  /** Default `standard`. */
  sandboxProfile?: SandboxProfile | undefined;
  /** Further files and folders that the command may read. They must exist. */
  read?: readonly string[] | undefined;
  /** Files and folders that the command may read and write. They must exist. */
  write?: readonly string[] | undefined;
  /** Paths to write inside each root, such as `.git` or `.`. */
  writeInRoots?: readonly string[] | undefined;
  /** Further programs that the command may start: names, paths, or paths of folders. */
  exec?: readonly string[] | undefined;
  /** Allows TCP and UDP, to and from any address. */
  network?: boolean | undefined;
  /** Allows TCP to each `NAME[:PORT]`, by default on ports 80 and 443. `*.example.com` covers subdomains. */
  hosts?: readonly string[] | undefined;
  /** Unix sockets that the command may connect to. */
  sockets?: readonly string[] | undefined;
  /** Globs for what stays unreadable inside a root or a grant. A relative one matches at any depth, unless it begins with `./`. */
  denyRead?: readonly string[] | undefined;
  /** Globs for what stays unchangeable inside a write grant. */
  denyWrite?: readonly string[] | undefined;
  /** Variables that are passed on or that a call may set. `LANG`, `LC_ALL` and `TZ` are always allowed. */
  env?: readonly string[] | undefined;
}

/** The parts of a call that its canonical hash covers, beside the program. */
export interface Invocation {
  args?: readonly string[] | undefined;
  /** A folder inside a root or a granted path. */
  cwd?: string | undefined;
  /** Values for variables that the entry allows. */
  env?: Readonly<Record<string, string>> | undefined;
}

export interface Call<Name extends string = string, Values = Params> extends Invocation {
  toolName: Name;
  /** A template's parameters, in place of `args`. */
  params?: Values | undefined;
  /** The command's input, where the entry says `stdin: true`. A stream is read only as fast as the command reads. */
  stdin?: string | Uint8Array | AsyncIterable<string | Uint8Array> | undefined;
  /** Lowers the profile's timeout. */
  timeoutMs?: number | undefined;
  /** Lowers the profile's limit on open files. */
  fdBudget?: number | undefined;
  /** Denies a call that the replay window has seen. */
  blockOnReplay?: boolean | undefined;
}

export interface ExecCall extends Call {
  /** The entry's executable, as it was registered or as its absolute path. A call may leave it out. */
  command: string;
}

export interface SpawnCall extends Call {
  /** As `command` is for `guardExec`. */
  file: string;
  /** No shell is ever involved: true is denied. */
  shell?: boolean | undefined;
}

/** How a command ended. A non-zero exit is a result, not an error. */
export interface Outcome {
  /** 128 plus the signal's number where a signal ended the command. */
  exitCode: number;
  /** A name such as `SIGSEGV`. */
  signal: string | null;
  durationMs: number;
  canonicalHash: string;
  isReplay: boolean;
  trustTier: TrustTier;
  /** Set when the command seems to have failed for want of a grant. */
  hint?: string;
}

export interface ExecResult extends Outcome {
  stdout: string;
  stderr: string;
}

export interface SpawnResult extends Outcome {
  pid: number;
  /** SHA-256, in hexadecimal. */
  stdoutHash: string;
  stderrHash: string;
  /** The limit on open files that was in force: 0, for none, when unconfined. */
  fdBudget: number;
}

export interface ReplayStatus {
  canonicalHash: string;
  isReplay: boolean;
  /** Milliseconds since 1970. */
  lastSeenAtMs?: number;
  /** How many hashes the window holds now. */
  windowSize: number;
}

/** They hold for a command and all that it starts, together. Zero stands for a controller that the cgroup lacks. */
export interface CgroupLimits {
  memoryMaxBytes: number;
  cpus: number;
  /** `cpus`, as microseconds in each 100 ms. */
  cpuMaxQuota: number;
  maxTasks: number;
}

/** What a tool's commands really run under on this machine. */
export interface SandboxStatus {
  profile: SandboxProfile;
  timeoutMs: number;
  maxStdoutBytes: number;
  maxStderrBytes: number;
  fdBudget: number;
  confined: boolean;
  landlockAbi?: number;
  layers: string[];
  cgroupActive: boolean;
  cgroupLimits?: CgroupLimits;
  /** Why a layer is missing. */
  notes: string[];
}

export interface Trust {
  tier: TrustTier;
  reasons: string[];
  improvementHints: string[];
}
