// These tests are run by .ci/packaging, in a clean copy of the repository that is tagged as a release.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../../scripts/go.mjs";
import { folderWith, run } from "../helpers.mjs";

export { repository };
export const version = run(["git", "describe", "--tags", "--exact-match"], { cwd: repository }).stdout.trim().slice(1);
export const allTargets = Boolean(process.env.ALL_TARGETS);
export const programs = ["mcp-shellguard-audit", "mcp-stdio-shellguard", "mcp-stdio-shellguard-demo", "shellguard"];
export const vulnerableServer = readFileSync(join(repository, "examples/vulnerable-server/server.js"), "utf8");
export const policies = readdirSync(join(repository, "policies")).filter((name) => name.endsWith(".toml"));
export const goEnv = (/** @type {string} */ name) => run(["go", "env", name]).stdout.trim();

/** Makes a git repository with one commit, which holds these files. @param {Record<string, string>} files */
export function repositoryWith(files) {
  const cwd = folderWith(files);
  for (const args of [["init"], ["add", "--all"], ["commit", "--message=First commit"]]) run(["git", ...args], { cwd });
  return cwd;
}

/** Checks the programs in a folder, outside the checkout. @param {string} bin */
export function checkPrograms(bin, env = process.env) {
  const options = { cwd: folderWith({ "bad/server.js": vulnerableServer, "good/server.js": "export const a = 1;\n" }), env };
  for (const name of ["shellguard", "mcp-shellguard-audit"]) {
    const program = join(bin, name);
    assert.equal(run([program, "version"], options).stdout, `${name} ${version}\n`);
    run([program, "scan", "good"], options);
    assert.match(run([program, "scan", "bad"], { ...options, status: 1 }).stdout, /git_log/);
  }
  for (const name of ["mcp-stdio-shellguard", "mcp-stdio-shellguard-demo"]) assert.match(run([join(bin, name), "--help"], options).stdout, /--allow-register/);
}
