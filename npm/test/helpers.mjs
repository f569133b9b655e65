import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const packageFolder = fileURLToPath(new URL("..", import.meta.url));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "shellguard-test-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Makes a new folder that holds these files. @param {Record<string, string>} files */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, "folder-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Makes a project that has this package and Node's types, and these files. @param {Record<string, string>} files */
export function projectWith(files) {
  const folder = folderWith({ ...files, "node_modules/.keep": "" });
  symlinkSync(packageFolder, join(folder, "node_modules/mcp-shellguard"));
  symlinkSync(join(packageFolder, "node_modules/@types"), join(folder, "node_modules/@types"));
  return folder;
}

export const tsc = [join(packageFolder, "node_modules/.bin/tsc"), "--strict", "--module", "node20", "--types", "node"];

/**
 * Runs a program to its end, checks its exit code, and gives its stdout and stderr.
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions & { status?: number }} options
 */
export function run([program = "", ...args], { status = 0, ...options } = {}) {
  const result = spawnSync(program, args, { timeout: 1_800_000, maxBuffer: Infinity, ...options, encoding: "utf8" });
  assert.ifError(result.error);
  assert.equal(result.status, status, `${program} ${args.join(" ")}: exit ${result.status}\n${result.stdout}${result.stderr}`);
  return result;
}

/** @param {() => boolean} condition */
export async function eventually(condition) {
  for (const deadline = Date.now() + 30_000; !condition(); await sleep(10)) assert.ok(Date.now() < deadline, `never true: ${condition}`);
}

/** A zombie counts as gone: a container's first process may never reap it. @param {number} pid */
export function isGone(pid) {
  try {
    return /\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
}

/** The most memory that a process has held, in MB. @param {number} pid */
export function peakMemory(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export const exampleHash = "c22d0217b3d73c91c9d6967b67f5b9efccdb408b2c27bcc6b9cb7f18f3bdc4bf";
