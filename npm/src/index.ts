export * from "./audit";
export * from "./canonical";
export * from "./catalog";
export { ShellguardDenied, ShellguardError, ShellguardLimitExceeded, ShellguardTimeout, type ShellguardErrorCode } from "./errors";
export * from "./guard";
export * from "./registry";
export * from "./replay";
export type * from "./report";
export * from "./status";
export type * from "./types";

// The names that mcp-stdio-shellguard has for these types.
export type { GuardOptions as GuardExecDeps, SpawnOptions as GuardSpawnDeps } from "./guard";
export type {
  AllowlistEntry as AllowlistEntryInput,
  ExecCall as GuardExecInput,
  ExecResult as GuardExecOutput,
  ReplayStatus as ReplayCheckResult,
  SpawnCall as GuardSpawnInput,
  SpawnResult as GuardSpawnOutput,
  Trust as TrustTierDescriptor,
} from "./types";
