import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { getEventListeners, once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { guardExec, guardSpawn, ReplayWindow, sandboxStatus, trustTier } from "mcp-shellguard";
import { ShellguardDenied, ShellguardError, ShellguardLimitExceeded, ShellguardTimeout } from "mcp-shellguard";
import { exampleHash, folderWith, isGone, packageFolder } from "./helpers.mjs";
import { confined, shellTool } from "./shell.mjs";

const sha256 = (/** @type {string | Uint8Array} */ data) => createHash("sha256").update(data).digest("hex");

/** @param {Promise<unknown>} call @param {Function} kind @param {string} code */
async function rejection(call, kind, code) {
  const error = await call.then(() => assert.fail("the call went through"), (error) => error);
  assert.ok(error instanceof kind && error instanceof ShellguardError, String(error));
  assert.deepEqual([error.name, error.code], [kind.name, code]);
  return error;
}

test("a non-zero exit and a signal are results", confined, async () => {
  const sh = shellTool();
  const { durationMs, canonicalHash, ...result } = await sh.exec("echo out; echo err >&2; exit 3");
  assert.deepEqual(result, { stdout: "out\n", stderr: "err\n", exitCode: 3, signal: null, isReplay: false, trustTier: "CRITICAL" });
  assert.ok(durationMs >= 0);
  assert.match(canonicalHash, /^[0-9a-f]{64}$/);
  const killed = await sh.exec("kill -TERM $$");
  assert.deepEqual([killed.exitCode, killed.signal], [143, "SIGTERM"]);
});

test("any arguments reach the program unchanged", confined, async () => {
  const { options } = shellTool({ executable: "printf", argsPatterns: [] });
  const argument = fc.string({ unit: "binary" }).filter((text) => !text.includes("\0"));
  await fc.assert(
    fc.asyncProperty(fc.array(argument, { minLength: 1 }), async (args) => {
      const { stdout } = await guardExec({ toolName: "sh", command: "printf", args: ["%s\\0", ...args] }, options);
      assert.deepEqual(stdout.split("\0"), [...args, ""]);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("an argument that is no string is denied", async () => {
  const { options } = shellTool({ argsPatterns: [] });
  const values = [1, 1n, NaN, true, null, undefined, ["x"], {}, new String("x"), new Date(), { toJSON: () => "x" }, Buffer.from("x"), Symbol()];
  for (const args of [...values.map((value) => ["-c", value]), ["-c", , "x"]]) {
    const call = guardExec({ toolName: "sh", command: "/bin/sh", args: /** @type {any} */ (args) }, options);
    assert.match((await rejection(call, ShellguardDenied, "SHELLGUARD_DENIED")).message, /^args\[1\] must be a string/);
  }
});

test("a denial says why", async () => {
  const sh = shellTool();
  /** @type {[any, RegExp][]} */
  const cases = [
    [{ toolName: "other" }, /"other" is not registered/],
    [{ command: "/bin/echo" }, /is not the entry's/],
    [{ command: "" }, /command must be/],
    [{ args: ["-x"] }, /argument 1, "-x", starts with a dash/],
    [{ args: ["a\0b"] }, /NUL/],
    [{ args: "-c true" }, /args must be an array/],
    [{ env: { LD_PRELOAD: "x" } }, /"LD_PRELOAD" is not among/],
    [{ env: { "TZ\u009b": null } }, /env\["TZ\\u\{9b\}"\] must be a string/],
    [{ env: new Map() }, /env must be an object, not an object \(Map\)/],
    [{ cwd: "/" }, /working directory/],
    [{ timeoutMs: NaN }, /timeoutMs must be/],
    [{ timeoutMs: 0 }, /timeoutMs must be/],
    [{ fdBudget: 1.5 }, /fdBudget must be/],
    [{ timeout: 5 }, /no field "timeout"/],
  ];
  for (const [call, message] of cases) assert.match((await rejection(sh.exec("true", call), ShellguardDenied, "SHELLGUARD_DENIED")).message, message);
  const withShell = guardSpawn({ toolName: "sh", file: "/bin/sh", shell: /** @type {any} */ (true) }, sh.options);
  assert.match((await rejection(withShell, ShellguardDenied, "SHELLGUARD_DENIED")).message, /shell/);
  await assert.rejects(sh.exec("true", { blockOnReplay: true }, { replay: undefined }), /needs a replay window/);
  await assert.rejects(sh.exec("true", {}, { unconfined: /** @type {any} */ ("false") }), TypeError);
  await assert.rejects(sh.exec("true", {}, { roots: ["/no/such/folder"] }), { code: "SHELLGUARD_START_FAILED", message: /no\/such/ });
});

test("limits end the command and keep its output so far", confined, async () => {
  const sh = shellTool({ sandboxProfile: "strict" });
  const timeout = await rejection(sh.exec("echo so far; sleep 600", { timeoutMs: 2000 }), ShellguardTimeout, "SHELLGUARD_TIMEOUT");
  assert.deepEqual([timeout.meta.stdout, timeout.meta.timeoutMs, timeout.meta.stdoutHash], ["so far\n", 2000, undefined]);
  assert.deepEqual(Object.keys(JSON.parse(JSON.stringify(timeout))), ["error", "code", "meta"]);
  const flood = "head -c 2000000 /dev/zero";
  const stdout = await rejection(sh.exec(flood), ShellguardLimitExceeded, "SHELLGUARD_STDOUT_LIMIT");
  assert.ok(stdout.meta.stdout === "\0".repeat(1 << 20));
  const stderr = await rejection(sh.spawn(`${flood} >&2`), ShellguardLimitExceeded, "SHELLGUARD_STDERR_LIMIT");
  assert.equal(stderr.meta.stderrHash, sha256(Buffer.alloc(256 << 10)));
  assert.equal((await sh.exec("ulimit -n", { fdBudget: 20, timeoutMs: 1e300 })).stdout, "20\n");
  await rejection(sh.exec("sleep 600", { timeoutMs: 1e-9 }), ShellguardTimeout, "SHELLGUARD_TIMEOUT");
});

test("calls run side by side and keep their own output", confined, async () => {
  const texts = Array.from({ length: 20 }, (_, i) => `${i}é€😀`.repeat(30_000));
  const root = folderWith(Object.fromEntries(texts.entries()));
  const sh = shellTool();
  const results = await Promise.all(texts.map((_, i) => sh.exec(`cat ${i}`, {}, { roots: [root] })));
  assert.ok(results.every(({ stdout }, i) => stdout === texts[i]));
});

test("guardSpawn streams bytes and hashes them", confined, async () => {
  const sh = shellTool();
  /** @type {Uint8Array[]} */
  const chunks = [];
  const script = "printf '\\377\\000x'; printf err >&2";
  const streamed = await sh.spawn(script, { onStdout: (chunk) => chunks.push(chunk) });
  assert.deepEqual([...Buffer.concat(chunks)], [255, 0, 120]);
  for (const result of [streamed, await sh.spawn(script)]) {
    assert.deepEqual([result.stdoutHash, result.stderrHash, result.fdBudget], [sha256(Buffer.concat(chunks)), sha256("err"), 256]);
    assert.ok(result.pid > 0 && !("stdout" in result));
  }
  const thrown = new Error("enough");
  await assert.rejects(sh.spawn("echo x >&2; sleep 600", { onStderr: () => assert.fail(thrown) }), (error) => error === thrown);
});

test("an abort ends one call's processes and no others", confined, async () => {
  const sh = shellTool();
  const [first, second] = [new AbortController(), new AbortController()];
  const aborted = await sh.startSleeping({ signal: first.signal });
  const other = await sh.startSleeping({ signal: second.signal });
  first.abort();
  await assert.rejects(aborted.result, { name: "AbortError" });
  assert.ok(aborted.pids.every(isGone) && !other.pids.some(isGone));
  second.abort("mine");
  await assert.rejects(other.result, (reason) => reason === "mine");
  assert.equal(getEventListeners(second.signal, "abort").length, 0);

  await assert.rejects(sh.exec("echo never", {}, { signal: first.signal }), { name: "AbortError" });
  assert.equal((await sh.exec("echo never")).isReplay, false);
});

test("grants open what confinement closes", confined, async (t) => {
  const folder = folderWith({ secret: "s3cret" });
  const script = `cat ${folder}/secret; echo new > ${folder}/new`;
  const closed = await shellTool().exec(script);
  assert.deepEqual([closed.stdout, existsSync(`${folder}/new`)], ["", false]);
  assert.match(closed.hint ?? "", /grant/);
  assert.deepEqual([(await shellTool({ read: [folder] }).exec(script)).stdout, existsSync(`${folder}/new`)], ["s3cret", false]);
  await shellTool({ write: [folder] }).exec(script);
  assert.equal(readFileSync(`${folder}/new`, "utf8"), "new\n");
  assert.notEqual((await shellTool({ exec: [] }).exec("sleep 0")).exitCode, 0);

  const server = createServer((socket) => socket.end("hello")).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const connect = `bash -c 'cat < /dev/tcp/127.0.0.1/${port}'`;
  assert.equal((await shellTool({ exec: ["bash", "cat"] }).exec(connect)).stdout, "");
  assert.equal((await shellTool({ exec: ["bash", "cat"], network: true }).exec(connect)).stdout, "hello");
});

test("each call sees the working directory and variables of its own moment", confined, async (t) => {
  t.after(() => process.chdir(packageFolder));
  const sh = shellTool({ env: ["GRANTED"] });
  const folders = Array.from({ length: 20 }, () => folderWith());
  process.env.WITHHELD = "leak";
  const calls = folders.map((folder) => {
    process.chdir(folder);
    process.env.GRANTED = folder;
    return sh.exec('echo "$(pwd) $GRANTED$WITHHELD"');
  });
  delete process.env.GRANTED;
  assert.deepEqual((await Promise.all(calls)).map(({ stdout }) => stdout), folders.map((folder) => `${folder} ${folder}\n`));
  assert.equal((await sh.exec('echo "$GRANTED"')).stdout, "\n");
  assert.equal((await sh.exec('echo "$GRANTED"', { env: { GRANTED: "set" } })).stdout, "set\n");
});

test("the default root is the working directory, but never home", confined, async (t) => {
  const { HOME } = process.env;
  t.after(() => (Object.assign(process.env, { HOME }), process.chdir(packageFolder)));
  const sh = shellTool();
  const folder = folderWith({ file: "text" });
  const read = async (options = {}) => (await sh.exec(`cat ${folder}/file`, {}, options)).stdout;
  process.chdir(folder);
  assert.deepEqual([await read(), await read({ roots: [] })], ["text", ""]);
  process.env.HOME = folder;
  assert.deepEqual([await read(), await read({ roots: ["."] })], ["", "text"]);
});

test("the replay window reports, blocks, evicts and expires", async () => {
  const sh = shellTool();
  const options = { unconfined: true, replay: new ReplayWindow({ size: 2 }) };
  const replays = await Promise.all(["a", "a", "b", "c", "a"].map(async (word) => (await sh.exec(`: ${word}`, {}, options)).isReplay));
  assert.deepEqual(replays, [false, true, false, false, false]);
  await assert.rejects(sh.exec(": a", { blockOnReplay: true }, options), { code: "SHELLGUARD_DENIED", message: /replay/ });
  const seen = await options.replay.check({ executable: "/bin/sh", args: ["-c", ": a"] });
  assert.deepEqual([seen.isReplay, seen.windowSize], [true, 2]);
  const example = await options.replay.check({ executable: "/usr/bin/git", args: ["log", "--oneline", "-n", "10"] });
  assert.deepEqual(example, { canonicalHash: exampleHash, isReplay: false, windowSize: 2 });

  options.replay = new ReplayWindow({ maxAgeMs: 1 });
  assert.equal((await sh.exec(": a", {}, options)).isReplay, false);
  await sleep(10);
  assert.equal((await sh.exec(": a", {}, options)).isReplay, false);
  assert.throws(() => new ReplayWindow({ size: 0 }), TypeError);
});

test("tier and status follow what is in force", confined, async () => {
  const sh = shellTool({ sandboxProfile: "strict" });
  assert.equal((await sh.exec("true", {}, { replay: undefined })).trustTier, "HIGH");
  assert.equal((await sh.exec("true", {}, { unconfined: true })).trustTier, "HIGH");
  assert.equal((await shellTool({ argsPatterns: [] }).exec("true")).trustTier, "MEDIUM");
  assert.deepEqual([(await trustTier("sh", sh.options)).tier, (await trustTier("other", sh.options)).tier], ["CRITICAL", "LOW"]);
  const status = await sandboxStatus("sh", { ...sh.options, unconfined: true });
  assert.deepEqual([status.confined, status.timeoutMs, status.layers.includes("landlock")], [false, 5000, false]);
});
