// The JSON form of audit/report.go. A Go test in internal/bridge holds the two together.

export type AuditSeverity = "LOW" | "MEDIUM" | "HIGH" | "CRITICAL";

/** A rule's id, such as `shell_injection`. Later releases add rules. */
export type AuditPatternId = string;

/** Whether input gets to a call: it does, the analysis can't tell, or it does not. */
export type AuditVerdict = "reached" | "undecided" | "clear";

/** A scan is clean only if `findings`, `errors` and `undecided` are all empty. */
export interface AuditScanResult {
  findings: AuditFinding[];
  summary: AuditSummary;
  /** What was not analysed in full. */
  errors: AuditProblem[];
  /** Under `flowsOnly`, a finding for each undecided call. */
  undecided?: AuditFinding[];
  /** Pragmas that are misspelt or suppress nothing, and ignored calls that input reaches. */
  warnings?: AuditProblem[];
}

/** One rule that fired on one call. */
export interface AuditFinding {
  id: AuditPatternId;
  severity: AuditSeverity;
  verdict: AuditVerdict;
  /** What stopped the analysis of an undecided call, and where. */
  why?: string;
  file: string;
  /** From 1. */
  line: number;
  /** In UTF-16 units, from 0. */
  column: number;
  /** Just past the call's closing bracket, where that was found. */
  endLine?: number;
  endColumn?: number;
  snippet: string;
  /** The column at which `snippet` begins. */
  snippetColumn: number;
  /** A sentence, which lines of code may follow. */
  suggestedFix: string;
  message: string;
  /** Identifies the finding wherever its line moves. */
  fingerprint: string;
  /** Stands for the call's file and command, whatever its options. */
  callId?: string;
  /** `FILE:LINE:COLUMN` of the call in the source that this one, in compiled output, repeats. */
  copyOf?: string;
  flows: AuditFlow[];
  /** In a report of `scan --diff`: the edits that together mend the call, or why there are none. */
  edits?: AuditEdit[];
  whyNoEdit?: string;
}

/** Replaces a stretch of a file, whose end is not part of it. */
export interface AuditEdit {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  text: string;
}

/** A path from one parameter of one tool to a call. */
export interface AuditFlow {
  kind: "shell" | "remote" | "program" | "code" | "launch" | "option" | "env";
  tool: string;
  param: string;
  /** The parameter is the command or the code itself, and not a part of a fixed one. */
  runsAnything?: boolean;
  /** From the handler to the call. */
  steps: AuditStep[];
}

export interface AuditStep {
  file: string;
  line: number;
  column: number;
  note: string;
}

export interface AuditSummary {
  filesScanned: number;
  filesSkipped: number;
  /** Findings that pragmas left out. */
  suppressed: number;
  /** Findings that the baseline left out. */
  baselined: number;
  /** Findings that `severityFloor` and `flowsOnly` left out. */
  filtered: number;
  /** The calls that start a process or run code, reported or not. */
  calls: Record<AuditVerdict, number>;
  /** The tools, prompts, resources and routes that take input. */
  handlers: number;
  /** Folders that were not entered. */
  skippedFolders?: string[];
  /** The project file that was used. */
  config?: string;
  durationMs: number;
  bySeverity: Record<AuditSeverity, number>;
}

export interface AuditProblem {
  file: string;
  message: string;
}
