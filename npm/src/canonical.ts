// The guard hashes its calls itself, in guard/replay.go. These give the same text without a process, as a test holds.
import { createHash } from "node:crypto";

export interface CanonicalInput {
  executable: string;
  args: readonly string[];
  cwd?: string | undefined;
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** The variables of `env` that count; by default `SEMANTIC_ENV_KEYS`. The guard counts all that a call sets. */
  envKeys?: readonly string[] | undefined;
}

export const SEMANTIC_ENV_KEYS: readonly string[] = Object.freeze(["PATH", "LANG", "LC_ALL", "TZ", "HOME", "USER", "NODE_ENV"]);

/** One character of white space, in any script. */
export const UNICODE_WHITESPACE_RE = /\s/;

export function containsUnicodeWhitespace(text: string): boolean {
  return typeof text === "string" && UNICODE_WHITESPACE_RE.test(text);
}

const invisible = /[\u200b-\u200d\u2028-\u202e\u2061-\u2064\u2066-\u2069\ufeff]/g;

/**
 * Gives a string as the canonical hash reads it: in NFKC, without invisible characters. Any other value stays as it is.
 * Don't check this form of an argument and then run the original.
 */
export function normalizeForMatching<T>(value: T): T {
  return typeof value === "string" ? (value.normalize("NFKC").replace(invisible, "") as T) : value;
}

/** Gives the text that `canonicalHash` hashes. */
export function canonicalize({ executable, args, cwd, env = {}, envKeys = SEMANTIC_ENV_KEYS }: CanonicalInput): string {
  const names = envKeys.filter((name) => env[name] !== undefined).sort();
  const call = { executable, args, cwd: cwd || null, env: names.map((name) => [name, env[name]]) };
  return JSON.stringify(call, (_, value: unknown) => normalizeForMatching(value));
}

/** Gives the SHA-256 by which a replay window knows a call. */
export function canonicalHash(input: CanonicalInput): string {
  return createHash("sha256").update(canonicalize(input)).digest("hex");
}
