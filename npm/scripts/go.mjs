import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

/** Node's names for the platforms that have a package, and Go's. */
export const systems = { linux: "linux", darwin: "darwin", win32: "windows" };
export const processors = { x64: "amd64", arm64: "arm64" };

export const programFile = process.platform === "win32" ? "shellguard.exe" : "shellguard";

/**
 * Builds a static shellguard into a folder.
 * @param {string} folder
 * @param {string} version
 * @param {{ GOOS?: string, GOARCH?: string }} target
 */
export function buildShellguard(folder, version, target = {}) {
  const ldflags = `-s -w -X github.com/mcp-shellguard/shellguard/internal/cli.version=${version}`;
  go(["build", "-trimpath", "-ldflags", ldflags, "-o", `${folder}/`, "./cmd/shellguard"], target);
}

/** @param {string[]} args */
export function go(args, variables = {}) {
  execFileSync("go", args, { cwd: repository, stdio: "inherit", env: { ...process.env, CGO_ENABLED: "0", ...variables } });
}
