import { sandboxStatus } from "./guard";
import { askNow } from "./question";
import { AllowlistRegistry } from "./registry";
import { checked, flag, misuse } from "./shape";
import type { Trust } from "./types";

export interface TrustTierContext {
  /** False stands for `unconfined: true`. True counts only where this machine can confine. */
  sandboxActive: boolean;
  replayActive: boolean;
}

/** The synchronous form of `trustTier`. */
export function deriveTrustTier(registry: AllowlistRegistry, toolName: string, context: TrustTierContext): Trust {
  const { sandboxActive, replayActive } = checked(context, "a context", { sandboxActive: flag, replayActive: flag }, misuse);
  const { pin, environment } = registry.registrations.get(toolName) ?? {};
  return askNow({ op: "trust", pin, call: { toolName }, unconfined: !sandboxActive, replay: replayActive }, environment);
}

export interface CgroupProbeResult {
  active: boolean;
  /** Why not. */
  reason?: string;
}

/** Says whether commands get a cgroup, below `$SHELLGUARD_CGROUP`. */
export async function probeCgroupV2(): Promise<CgroupProbeResult> {
  const { cgroupActive, notes } = await sandboxStatus("", { registry: new AllowlistRegistry(), roots: [] });
  return cgroupActive ? { active: true } : { active: false, reason: notes.join("; ") };
}
