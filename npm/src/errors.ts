export type ShellguardErrorCode =
  | "SHELLGUARD_DENIED"
  | "SHELLGUARD_INVALID_REGISTRATION"
  | "SHELLGUARD_TIMEOUT"
  | "SHELLGUARD_STDOUT_LIMIT"
  | "SHELLGUARD_STDERR_LIMIT"
  | "SHELLGUARD_MEMORY_LIMIT"
  | "SHELLGUARD_SANDBOX_UNAVAILABLE"
  | "SHELLGUARD_START_FAILED"
  | "SHELLGUARD_INTERRUPTED";

/** A refusal, a limit, or a failure of the guard. A command's non-zero exit is none of these. */
export class ShellguardError extends Error {
  override name = "ShellguardError";
  readonly code: ShellguardErrorCode;
  /** Details. At a timeout or a limit they hold the output so far, or for `guardSpawn` its hashes. */
  readonly meta: Record<string, unknown>;

  constructor(message: string, code: ShellguardErrorCode, meta: Record<string, unknown> = {}) {
    super(message);
    this.code = code;
    this.meta = meta;
  }

  /** The form that the MCP server and `shellguard run --json` give. */
  toJSON(): { error: string; code: ShellguardErrorCode; meta: Record<string, unknown> } {
    return { error: this.message, code: this.code, meta: this.meta };
  }
}

/** The call was refused, and nothing ran. */
export class ShellguardDenied extends ShellguardError {
  override name = "ShellguardDenied";
}

/** The command was ended at its timeout. */
export class ShellguardTimeout extends ShellguardError {
  override name = "ShellguardTimeout";
}

/** The command was ended at its limit on stdout, stderr or memory. */
export class ShellguardLimitExceeded extends ShellguardError {
  override name = "ShellguardLimitExceeded";
}

const subclasses: Partial<Record<ShellguardErrorCode, typeof ShellguardError>> = {
  SHELLGUARD_DENIED: ShellguardDenied,
  SHELLGUARD_TIMEOUT: ShellguardTimeout,
  SHELLGUARD_STDOUT_LIMIT: ShellguardLimitExceeded,
  SHELLGUARD_STDERR_LIMIT: ShellguardLimitExceeded,
  SHELLGUARD_MEMORY_LIMIT: ShellguardLimitExceeded,
};

/** @internal */
export type ErrorJSON = ReturnType<ShellguardError["toJSON"]>;

/** @internal */
export function errorFrom({ error, code, meta }: ErrorJSON): ShellguardError {
  return new (subclasses[code] ?? ShellguardError)(error, code, meta);
}
