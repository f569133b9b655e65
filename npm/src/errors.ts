export type ShellguardErrorCode =
  | "SHELLGUARD_DENIED"
  | "SHELLGUARD_INVALID_REGISTRATION"
  | "SHELLGUARD_TIMEOUT"
  | "SHELLGUARD_STDOUT_LIMIT"
  | "SHELLGUARD_STDERR_LIMIT"
  | "SHELLGUARD_MEMORY_LIMIT"
  | "SHELLGUARD_SANDBOX_UNAVAILABLE"
  | "SHELLGUARD_START_FAILED"
  | "SHELLGUARD_INTERRUPTED"
  | "SHELLGUARD_SCAN_FAILED"
  // Never raised here. They are for code that names them, as mcp-stdio-shellguard's types allowed.
  | "SHELLGUARD_FD_BUDGET"
  | "SHELLGUARD_SHELL_FORBIDDEN";

const isCode = (text: string) => /^SHELLGUARD_[A-Z_]+$/.test(text);

/** A refusal, a limit, or a failure of the guard. A command's non-zero exit is none of these. */
export class ShellguardError extends Error {
  override name = "ShellguardError";
  readonly code: ShellguardErrorCode;
  /** Details. At a timeout or a limit they hold the output so far, or for `guardSpawn` its hashes. */
  readonly meta: Record<string, unknown>;

  constructor(code: ShellguardErrorCode, message: string, meta: Record<string, unknown> = {}) {
    super(message);
    // Swapped arguments would make an error that no handler recognises.
    if (typeof meta !== "object" || (isCode(message) && !isCode(code))) {
      throw new TypeError("an error takes (code, message, meta), but ShellguardDenied and ShellguardTimeout take (message, meta)");
    }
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

  constructor(message: string, meta?: Record<string, unknown>) {
    super("SHELLGUARD_DENIED", message, meta);
  }
}

/** The command was ended at its timeout. */
export class ShellguardTimeout extends ShellguardError {
  override name = "ShellguardTimeout";

  constructor(message: string, meta?: Record<string, unknown>) {
    super("SHELLGUARD_TIMEOUT", message, meta);
  }
}

/** The command was ended at its limit on stdout, stderr or memory. */
export class ShellguardLimitExceeded extends ShellguardError {
  override name = "ShellguardLimitExceeded";
}

/** @internal */
export type ErrorJSON = ReturnType<ShellguardError["toJSON"]>;

/** @internal */
export function errorFrom({ error, code, meta }: ErrorJSON): ShellguardError {
  if (code === "SHELLGUARD_DENIED") return new ShellguardDenied(error, meta);
  if (code === "SHELLGUARD_TIMEOUT") return new ShellguardTimeout(error, meta);
  return new (code.endsWith("_LIMIT") ? ShellguardLimitExceeded : ShellguardError)(code, error, meta);
}
