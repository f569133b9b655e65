import type { AuditPatternId, AuditSeverity } from "./report";
import { misuse } from "./shape";
import type { CgroupLimits, SandboxProfile } from "./types";

export interface SandboxLimits {
  timeoutMs: number;
  maxStdoutBytes: number;
  maxStderrBytes: number;
  fdBudget: number;
  /** In force where commands get a cgroup. */
  cgroup?: CgroupLimits;
}

export interface PatternRule {
  id: AuditPatternId;
  severity: AuditSeverity;
  label: string;
}

// scripts/catalog.mjs has the Go program write this file.
const catalog = require("./catalog.json") as {
  profiles: (SandboxLimits & { profile: SandboxProfile })[];
  rules: (PatternRule & { explanation: string })[];
};

/** Changing one of these would change nothing in the guard or the auditor, so it fails. */
function frozen<T extends object>(value: T): Readonly<T> {
  for (const part of Object.values(value)) if (typeof part === "object") frozen(part);
  return Object.freeze(value);
}

/** Each profile's limits. `sandboxStatus` says which are in force. */
export const SANDBOX_PROFILES = frozen(
  Object.fromEntries(catalog.profiles.map(({ profile, ...limits }) => [profile, limits])) as Record<SandboxProfile, SandboxLimits>,
);

export function resolveLimits(profile: SandboxProfile): SandboxLimits {
  if (!Object.hasOwn(SANDBOX_PROFILES, profile)) throw misuse(`a profile is one of ${Object.keys(SANDBOX_PROFILES).join(", ")}`);
  return SANDBOX_PROFILES[profile];
}

/** Every rule of the auditor. */
export const PATTERN_RULES: readonly PatternRule[] = frozen(catalog.rules.map(({ id, severity, label }) => ({ id, severity, label })));

/** For each rule, a paragraph on what is wrong and how to mend it. A finding's `suggestedFix` is for its own call. */
export const SUGGESTED_FIX: Readonly<Record<AuditPatternId, string>> = frozen(
  Object.fromEntries(catalog.rules.map(({ id, explanation }) => [id, explanation])),
);
