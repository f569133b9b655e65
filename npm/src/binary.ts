import { resolve } from "node:path";
import { ShellguardError } from "./errors";

let found: string | undefined;

/** The path of the Go program, from the optional package for this platform. */
export function binaryPath(): string {
  return (found ??= findBinary());
}

function findBinary(): string {
  const named = process.env.SHELLGUARD_BINARY;
  if (named) return resolve(named);
  const platformPackage = `@mcp-shellguard/${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "shellguard.exe" : "shellguard";
  try {
    return require.resolve(`${platformPackage}/bin/${file}`);
  } catch {
    throw new ShellguardError(
      "SHELLGUARD_START_FAILED",
      `the package ${platformPackage}, which holds the shellguard program, is not installed. Install it beside ` +
        "mcp-shellguard, without --omit=optional, or set SHELLGUARD_BINARY to a shellguard of the same version",
      { package: platformPackage },
    );
  }
}
