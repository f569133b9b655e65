export { ShellguardDenied, ShellguardError, ShellguardLimitExceeded, ShellguardTimeout, type ShellguardErrorCode } from "./errors";
export { guardExec, guardSpawn, sandboxStatus, trustTier, type GuardOptions, type SpawnOptions } from "./guard";
export { AllowlistRegistry } from "./registry";
export { ReplayWindow, type ReplayWindowOptions } from "./replay";
export type {
  AllowlistEntry,
  Call,
  ExecCall,
  ExecResult,
  Invocation,
  Outcome,
  ReplayStatus,
  SandboxProfile,
  SandboxStatus,
  SpawnCall,
  SpawnResult,
  Trust,
  TrustTier,
} from "./types";
