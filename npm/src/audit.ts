import { execFile } from "node:child_process";
import { relative, resolve, sep } from "node:path";
import { binaryPath } from "./binary";
import { ShellguardError } from "./errors";
import { runNow } from "./question";
import type { AuditScanResult, AuditSeverity } from "./report";
import { abortSignal, checked, count, flag, misuse, oneOf, optional, text, texts, type Shape } from "./shape";

export const SEVERITY_RANK: Readonly<Record<AuditSeverity, number>> = Object.freeze({ LOW: 0, MEDIUM: 1, HIGH: 2, CRITICAL: 3 });

const severity = oneOf(Object.keys(SEVERITY_RANK));

/** Throws for what is no severity, since false would let a finding pass a gate. */
export function severityAtOrAbove(finding: AuditSeverity, floor: AuditSeverity): boolean {
  checked({ finding, floor }, "severities", { finding: severity, floor: severity }, misuse);
  return SEVERITY_RANK[finding] >= SEVERITY_RANK[floor];
}

export interface AuditScanOptions {
  /** Files and folders to skip. */
  ignoreGlobs?: readonly string[] | undefined;
  /** Leaves out findings below it. Default `LOW`. */
  severityFloor?: AuditSeverity | undefined;
  /** Leaves out findings without a flow. */
  flowsOnly?: boolean | undefined;
  /** Also reads `node_modules`, what `.gitignore` ignores, and the like. */
  noIgnore?: boolean | undefined;
  /** Disregards pragmas, for code that you don't trust. */
  noPragmas?: boolean | undefined;
  /** The path of an earlier JSON report, whose findings are left out. */
  baseline?: string | undefined;
  /** The path of a project file, in place of the nearest `.shellguard.toml`. */
  config?: string | undefined;
  /** Lowers the limit on a file's size. A larger file is among the result's `errors`. */
  maxFileBytes?: number | undefined;
  /** Ends the scan, which rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

const scanShape: Shape<AuditScanOptions> = {
  ignoreGlobs: optional(texts),
  severityFloor: optional(severity),
  flowsOnly: optional(flag),
  noIgnore: optional(flag),
  noPragmas: optional(flag),
  baseline: optional(text),
  config: optional(text),
  maxFileBytes: optional(count),
  signal: optional(abortSignal),
};

/**
 * Audits a file or a folder, in a process of its own, and names files by their absolute paths. What is missing or can't be
 * parsed is among the result's `errors`.
 */
export async function scanPath(path: string, options: AuditScanOptions = {}): Promise<AuditScanResult> {
  checked({ path }, "a scan", { path: text }, misuse);
  const { signal, ignoreGlobs = [], ...named } = checked(options, "options", scanShape, misuse);
  const flags = Object.entries(named)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}=${value}`);
  const cwd = process.cwd();
  const args = ["bridge", "audit", "scan", resolve(path), "--format=json", ...flags, ...ignoreGlobs.map((glob) => `--ignore=${glob}`)];
  const json = await new Promise<string>((done, fail) => {
    execFile(binaryPath(), args, { signal, maxBuffer: Infinity, windowsHide: true }, (error, stdout, stderr) => {
      if (signal?.aborted) fail(signal.reason);
      else if (stdout && (!error || error.code === 1 || error.code === 2)) done(stdout);
      else fail(new ShellguardError("SHELLGUARD_SCAN_FAILED", stderr.trim().slice(0, 2000) || `the scan gave no report: ${error?.message}`));
    });
  });
  return renameFiles(json, (file) => resolve(cwd, file));
}

/** Gives a copy of a result in which files are named from a folder, with forward slashes. */
export function relativiseFindings(result: AuditScanResult, cwd: string): AuditScanResult {
  return renameFiles(JSON.stringify(result), (file) => relative(cwd, file).split(sep).join("/") || file);
}

function renameFiles(json: string, rename: (file: string) => string): AuditScanResult {
  return JSON.parse(json, (key, value) => ((key === "file" || key === "copyOf") && value ? rename(value) : value)) as AuditScanResult;
}

export type ReportFormat = "text" | "concise" | "github" | "markdown" | "json" | "sarif";

export interface RenderedReport {
  report: string;
  mimeType: string;
}

/** Writes a result as `shellguard scan --format` does. */
export function renderReport(result: AuditScanResult, format: ReportFormat): RenderedReport {
  return runNow(["render", "--", format], result);
}
