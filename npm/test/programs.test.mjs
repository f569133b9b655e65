import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { folderWith, packageFolder, run } from "./helpers.mjs";
import { confined } from "./shell.mjs";

const { bin } = JSON.parse(readFileSync(join(packageFolder, "package.json"), "utf8"));
const script = (/** @type {string} */ name) => join(packageFolder, bin[name]);

test("each launcher is its own program", () => {
  for (const name of ["shellguard", "mcp-shellguard-audit"]) {
    assert.match(run([process.execPath, script(name), "version"]).stdout, new RegExp(`^${name} \\S+\n$`));
    assert.match(run([process.execPath, script(name), "scan", "--nope"], { status: 2 }).stderr, new RegExp(`^${name}: unknown flag`));
  }
  assert.match(run([process.execPath, script("mcp-stdio-shellguard-demo"), "--version"]).stdout, /^mcp-stdio-shellguard-demo /);
  assert.match(run([process.execPath, script("mcp-shellguard-audit"), "scan", "--help"]).stdout, /default "markdown"/);
});

for (const name of ["mcp-stdio-shellguard", "mcp-stdio-shellguard-demo"]) test(`${name} is an MCP server on stdio`, async () => {
  const server = spawn(process.execPath, [script(name)], { cwd: folderWith() });
  const exit = once(server, "exit");
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  const { value: reply } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  server.stdin.end();
  assert.ok(JSON.parse(reply).result.capabilities.tools);
  assert.deepEqual(await exit, [0, null]);
});

test("a launcher passes on signals and the exit code", confined, async () => {
  const command = ["wrap", "--exec", "sleep", "--", "/bin/sh", "-c", "trap 'exit 7' TERM; sleep 60 & echo ready; wait"];
  const launcher = spawn(process.execPath, [script("shellguard"), ...command], { cwd: folderWith() });
  const exit = once(launcher, "exit");
  await Promise.race([once(launcher.stdout, "data"), exit]);
  launcher.kill("SIGTERM");
  assert.deepEqual(await exit, [7, null]);
});

test("a launcher without its program exits 2, which blocks as a hook", () => {
  for (const SHELLGUARD_BINARY of ["/no/shellguard", ""]) {
    const { stderr } = run([process.execPath, script("shellguard"), "hook"], { status: 2, env: { ...process.env, SHELLGUARD_BINARY } });
    assert.match(stderr, /^mcp-shellguard: .*(ENOENT|not installed)/);
  }
});
