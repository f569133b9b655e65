/** A set of resource limits. Confinement is the same in all. */
export type SandboxProfile = "strict" | "standard" | "permissive";

/** How well a tool is guarded, from what is really in force. Higher is safer. */
export type TrustTier = "LOW" | "MEDIUM" | "HIGH" | "CRITICAL";

/** What one tool may run. */
export interface AllowlistEntry {
  toolName: string;
  /** An absolute path, or a name that is looked up on `PATH` at registration. */
  executable: string;
  /**
   * RE2 patterns, one of which each argument must match as a whole. An argument that starts with a dash matches only
   * where the pattern spells that dash as a literal. An empty list allows any arguments.
   */
  argsPatterns: readonly string[];
  /** A glob for the real working directory. */
  cwdPattern?: string | undefined;
  /** Default `standard`. */
  sandboxProfile?: SandboxProfile | undefined;
  /** Further files and folders that the command may read. They must exist. */
  read?: readonly string[] | undefined;
  /** Files and folders that the command may read and write. They must exist. */
  write?: readonly string[] | undefined;
  /** Further programs that the command may start: names, paths, or paths of folders. */
  exec?: readonly string[] | undefined;
  /** Allows TCP and UDP, to and from any address. */
  network?: boolean | undefined;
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

export interface Call extends Invocation {
  toolName: string;
  /** Lowers the profile's timeout. */
  timeoutMs?: number | undefined;
  /** Lowers the profile's limit on open files. */
  fdBudget?: number | undefined;
  /** Denies a call that the replay window has seen. */
  blockOnReplay?: boolean | undefined;
}

export interface ExecCall extends Call {
  /** The entry's executable, as it was registered or as its absolute path. */
  command: string;
}

export interface SpawnCall extends Call {
  /** The entry's executable, as it was registered or as its absolute path. */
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

/** They hold for a command and all that it starts, together. */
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
