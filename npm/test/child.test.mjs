import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import fc from "fast-check";
import { frameReader } from "../lib/protocol.js";
import { eventually, folderWith, isGone, packageFolder, run } from "./helpers.mjs";
import { confined, shellTool } from "./shell.mjs";

/** The arguments for a Node program of its own, in which sh is a shellTool. @param {string} body */
const program = (body) => ["--input-type=module", "-e", `import { shellTool } from "./test/shell.mjs"; const sh = shellTool(); ${body}`];

test("one child serves every call, and keeps Node alive only during one", confined, async () => {
  const body = 'for (const sleep of [0, 0.2]) console.log((await sh.exec(`sleep ${sleep}; echo $PPID`)).stdout.trim());';
  const [first, second] = run([process.execPath, ...program(body)], { cwd: packageFolder, timeout: 60_000 }).stdout.split("\n");
  assert.ok(Number(first) > 0 && first === second);
  await eventually(() => isGone(Number(first)));
});

test("when Node is killed, the child, its commands and their folders go", confined, async () => {
  const TMPDIR = folderWith();
  const body = "const { guard, pids } = await sh.startSleeping(); console.log(JSON.stringify([guard, ...pids]));";
  const node = spawn(process.execPath, program(body), { cwd: packageFolder, env: { ...process.env, TMPDIR } });
  /** @type {number[]} */
  const pids = JSON.parse((await once(node.stdout, "data"))[0]);
  assert.deepEqual([pids.length, pids.some(isGone), readdirSync(TMPDIR).length], [3, false, 1]);
  node.kill("SIGKILL");
  await eventually(() => pids.every(isGone));
  assert.deepEqual(readdirSync(TMPDIR), []);
});

test("Ctrl-C is left to the Node program", confined, () => {
  const body = `process.on("SIGINT", () => {});
    const { exitCode } = await sh.spawn("echo; sleep 0.5", { onStdout: () => process.kill(-process.pid, "SIGINT") });
    console.log(exitCode);`;
  assert.equal(run(["setsid", "--wait", process.execPath, ...program(body)], { cwd: packageFolder }).stdout, "0\n");
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  test(`after ${signal} to the child, pending calls reject and a new one knows the entries and replays`, confined, async () => {
    const sh = shellTool();
    await sh.exec("echo once");
    const [first, second] = [await sh.startSleeping(), await sh.startSleeping()];
    process.kill(first.guard, signal);
    for (const { result, pids } of [first, second]) {
      await assert.rejects(result, { name: "ShellguardError", code: "SHELLGUARD_INTERRUPTED" });
      await eventually(() => pids.every(isGone));
    }

    const parent = await sh.exec("echo $PPID");
    assert.ok(Number(parent.stdout) > 0 && Number(parent.stdout) !== first.guard && !parent.isReplay);
    await assert.rejects(sh.exec("echo once", { blockOnReplay: true }), { code: "SHELLGUARD_DENIED", message: /replay/ });
    const check = () => sh.options.replay.check({ executable: "/bin/sh", args: ["-c", "echo once"] });
    const before = await check();
    assert.equal((await sh.exec("echo once")).isReplay, true);
    for (const { isReplay, windowSize } of [before, await check()]) assert.deepEqual([isReplay, windowSize], [true, 3]);
  });
}

test("a program that can't start is named", () => {
  const body = `const api = require("mcp-shellguard");
    const registry = new api.AllowlistRegistry();
    const show = (error) => console.log(error.code, error.message);
    try { registry.register({ toolName: "a", executable: "true", argsPatterns: [] }); } catch (error) { show(error); }
    const call = () => api.guardExec({ toolName: "a", command: "true" }, { registry }).catch(show);
    call().then(call);`;
  /** @type {[string, RegExp][]} */
  const cases = [["/no/shellguard", /\/no\/shellguard ENOENT/], ["", /@mcp-shellguard\/\w+-\w+, which .* is not installed/]];
  for (const [SHELLGUARD_BINARY, cause] of cases) {
    const { stdout } = run([process.execPath, "-e", body], { cwd: packageFolder, env: { ...process.env, SHELLGUARD_BINARY } });
    assert.equal(stdout.split("\n").filter((line) => line.startsWith("SHELLGUARD_START_FAILED") && cause.test(line)).length, 3, stdout);
  }
});

test("frames survive any cutting", () => {
  const frame = fc.tuple(fc.nat(4), fc.nat(), fc.uint8Array({ maxLength: 40 }).map((bytes) => [...bytes]));
  const property = fc.property(fc.array(frame), fc.integer({ min: 1, max: 60 }), (frames, step) => {
    const bytes = Buffer.from(frames.flatMap(([kind, id, payload]) => [kind, id >> 24, id >> 16, id >> 8, id, 0, 0, 0, payload.length, ...payload]));
    /** @type {unknown[]} */
    const read = [];
    const feed = frameReader((kind, id, payload) => read.push([kind, id, [...payload]]));
    for (let at = 0; at < bytes.length; at += step) feed(bytes.subarray(at, at + step));
    assert.deepEqual(read, frames);
  });
  fc.assert(property, { seed: 1 });
});
