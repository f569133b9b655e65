// The names that mcp-stdio-shellguard has for its types, with the fields required that are required there.
import type { GuardOptions, SpawnOptions } from "./options";
import type { ReplayWindow } from "./replay";
import type { AllowlistEntry, ExecCall, ExecResult, ReplayStatus, SpawnCall, SpawnResult, Trust } from "./types";

export interface AllowlistEntryInput extends AllowlistEntry {
  argsPatterns: string[];
}

export interface GuardExecInput extends ExecCall {
  args: string[];
}

export interface GuardSpawnInput extends SpawnCall {
  args: string[];
}

export interface GuardExecDeps extends GuardOptions {
  replay: ReplayWindow;
}

export interface GuardSpawnDeps extends SpawnOptions {
  replay: ReplayWindow;
}

export type GuardExecOutput = ExecResult;
export type GuardSpawnOutput = SpawnResult;
export type ReplayCheckResult = ReplayStatus;
export type TrustTierDescriptor = Trust;
