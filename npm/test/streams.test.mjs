import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, readdirSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ShellguardDenied } from "mcp-shellguard";
import { eventually, folderWith, isGone, packageFolder, run } from "./helpers.mjs";
import { confined, shellTool } from "./shell.mjs";

const server = () => shellTool({ longRunning: true, stdin: true, sandboxProfile: "strict" });
const family = "sleep 600 & echo $PPID $$ $!; wait";
/** @param {Readable} stdout */
const idsFrom = async (stdout) => String((await once(stdout, "data"))[0]).split(" ").map(Number);

test("stdin is text, bytes or any stream", confined, async () => {
  const sh = shellTool({ stdin: true });
  const file = `${folderWith({ file: "aé😀" })}/file`;
  const sources = ["aé😀", Buffer.from("aé😀"), Readable.from(["a", "", "é😀"]), createReadStream(file, { highWaterMark: 1 }), new Blob(["aé😀"]).stream()];
  for (const stdin of sources) assert.equal((await sh.exec("cat", { stdin })).stdout, "aé😀");
  for (const stdin of ["", undefined]) assert.equal((await sh.exec("cat; echo end", { stdin })).stdout, "end\n");
  await assert.rejects(sh.exec("cat", { stdin: /** @type {any} */ (["a"]) }), { code: "SHELLGUARD_DENIED", message: /stdin must be/ });
  await assert.rejects(sh.exec("cat", { stdin: Readable.from([{}]) }), /strings or bytes/);
});

test("stdin needs the entry's leave", confined, async () => {
  const stdin = new PassThrough();
  const sh = shellTool();
  await assert.rejects(sh.exec("cat", { stdin }), { code: "SHELLGUARD_DENIED", message: /stdin = true/ });
  assert.deepEqual([stdin.destroyed, sh.options.replay.size()], [true, 0]);
});

test("a call ends with its command, though its stdin goes on", confined, async () => {
  const sh = shellTool({ stdin: true });
  const endless = new Readable({ read() { this.push("y\n".repeat(1000)); } });
  const silent = new PassThrough();
  assert.equal((await sh.exec("head -n 1", { stdin: endless })).stdout, "y\n");
  await assert.rejects(sh.exec("cat", { stdin: silent, timeoutMs: 100 }), { code: "SHELLGUARD_TIMEOUT" });
  assert.ok(endless.destroyed && silent.destroyed);
});

test("a command never takes a part of its input for the whole", confined, async () => {
  const folder = folderWith();
  const sh = shellTool({ stdin: true, write: [folder] });
  const script = `cat; echo > ${folder}/complete`;
  async function* failing() {
    yield "half";
    throw new Error("lost the rest");
  }
  await assert.rejects(sh.exec(script, { stdin: failing() }), /lost the rest/);
  await assert.rejects(sh.exec(script, { stdin: createReadStream(`${folder}/missing`) }), { code: "ENOENT" });
  assert.ok(!existsSync(`${folder}/complete`));
  await sh.exec(script, { stdin: "all" });
  assert.ok(existsSync(`${folder}/complete`));
});

test("memory doesn't grow with the size of stdin or of a long-running command's output", confined, (t) => {
  const peaks = (/** @type {number} */ megabytes) =>
    JSON.parse(run([process.execPath, "test/fixtures/flat-memory.mjs", String(megabytes)], { cwd: packageFolder }).stdout);
  const [small, large] = [peaks(100), peaks(300)];
  t.diagnostic(`peak MB for 100 MB: ${JSON.stringify(small)}; for 300 MB: ${JSON.stringify(large)}`);
  assert.ok(large.node < small.node + 50 && large.guard < 64);
});

test("a long-running command converses, past its profile's caps", confined, async () => {
  const child = await server().start('while read -r line; do echo "got $line"; done; head -c 3000000 /dev/zero >&2; exit 3');
  const stderr = text(child.stderr);
  for (const line of ["one", "two"]) {
    child.stdin?.write(`${line}\n`);
    assert.equal(String((await once(child.stdout, "data"))[0]), `got ${line}\n`);
  }
  child.stdin?.end();
  const { exitCode, signal, trustTier } = await child.wait();
  assert.deepEqual([exitCode, signal, trustTier, (await stderr).length], [3, null, "CRITICAL", 3_000_000]);
});

test("output waits to be read after the end, and holds nothing open", confined, async () => {
  const sh = server();
  const first = await sh.start("echo $PPID; echo err >&2");
  await first.wait();
  const guard = Number(await text(first.stdout));
  assert.equal(await text(first.stderr), "err\n");
  const before = readdirSync(`/proc/${guard}/fd`).length;
  for (let i = 0; i < 20; i++) await (await sh.start("echo unread")).wait();
  await eventually(() => readdirSync(`/proc/${guard}/fd`).length <= before);
});

test("a stream that nobody reads holds up its command alone", confined, async () => {
  const stalled = await server().start("cat /dev/zero");
  const written = new Promise((resolve) => stalled.stdin?.write(Buffer.alloc(1 << 20), () => stalled.stdin?.write(Buffer.alloc(1 << 20), resolve)));
  await once(stalled.stdout, "readable");
  assert.equal((await shellTool().exec("sleep 0.2; echo other")).stdout, "other\n");
  assert.ok(stalled.stdout.readableLength < 1 << 20);
  stalled.stdout.destroy();
  assert.equal((await stalled.wait()).exitCode, 141);
  await written;
  assert.ok(stalled.stdin?.destroyed);
});

for (const unconfined of [false, true]) {
  test(`kill ends all that a command started, ${unconfined ? "unconfined" : "confined"}`, confined, async () => {
    const child = await server().start(family, {}, { unconfined });
    const [, ...pids] = await idsFrom(child.stdout);
    assert.ok(pids[0] === child.pid && !pids.some(isGone));
    await child.kill();
    if (unconfined) await eventually(() => pids.every(isGone));
    assert.ok(pids.every(isGone));
    assert.equal((await child.wait()).signal, "SIGKILL");
    await child.kill();
  });
}

test("an unconfined command ends though a process that left it holds its output", async () => {
  const child = await server().start("setsid sh -c 'echo $$; exec sleep 60' & read -r line", {}, { unconfined: true });
  const [escaped = NaN] = await idsFrom(child.stdout);
  child.stdin?.end("\n");
  const { durationMs } = await child.wait();
  assert.ok(durationMs < 60_000 && !isGone(escaped));
  process.kill(escaped);
});

test("kill with a signal lets the command clean up", confined, async () => {
  const child = await server().start(`trap 'echo bye >&2; exit 7' TERM; ${family}`);
  const [, ...pids] = await idsFrom(child.stdout);
  await assert.rejects(child.kill("TERM"), TypeError);
  await child.kill("SIGTERM");
  assert.deepEqual([(await child.wait()).exitCode, await text(child.stderr), pids.every(isGone)], [7, "bye\n", true]);
});

test("an abort, a timeout and the guard's death end the streams, and wait says which", confined, async () => {
  const controller = new AbortController();
  const aborted = await server().start(family, {}, { signal: controller.signal });
  const [guard = NaN, ...pids] = await idsFrom(aborted.stdout);
  controller.abort("enough");
  await assert.rejects(aborted.wait(), (reason) => reason === "enough");
  assert.ok(pids.every(isGone));

  const timed = await server().start("sleep 600", { timeoutMs: 1000 });
  // Nobody has to ask how it ended.
  assert.equal(await text(timed.stdout), "");
  await sleep(50);
  await assert.rejects(timed.wait(), { code: "SHELLGUARD_TIMEOUT" });

  const orphan = await server().start("sleep 600");
  process.kill(guard, "SIGKILL");
  await assert.rejects(orphan.wait(), { code: "SHELLGUARD_INTERRUPTED" });
  assert.equal(await text(orphan.stderr), "");
  await eventually(() => isGone(orphan.pid));
});

test("a long-running command keeps Node alive, and ends with it", confined, async () => {
  const body = `import { shellTool } from "./test/shell.mjs"; (await shellTool({ longRunning: true }).start('${family}')).stdout.pipe(process.stdout);`;
  const node = spawn(process.execPath, ["--input-type=module", "-e", body], { cwd: packageFolder });
  const pids = await idsFrom(node.stdout);
  await sleep(300);
  assert.deepEqual([node.exitCode, pids.some(isGone)], [null, false]);
  node.kill("SIGKILL");
  await eventually(() => pids.every(isGone));
});

test("each kind of entry has its own function", confined, async () => {
  const [long, short] = [shellTool({ longRunning: true }), shellTool()];
  await assert.rejects(long.exec("true"), /guardStart/);
  await assert.rejects(short.start("true"), ShellguardDenied);
  const child = await long.start("true", { blockOnReplay: true });
  assert.deepEqual([child.stdin, (await child.wait()).isReplay], [null, false]);
  await assert.rejects(long.start("true", { blockOnReplay: true }), /replay/);
  const fed = await server().start("cat", { stdin: "given" });
  assert.deepEqual([fed.stdin, await text(fed.stdout)], [null, "given"]);
});
