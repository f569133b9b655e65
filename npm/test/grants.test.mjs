import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { folderWith, packageFolder } from "./helpers.mjs";
import { confined, shellTool } from "./shell.mjs";

/** Serves a greeting until the test ends. @param {import("node:test").TestContext} t @param {import("node:net").ListenOptions} where */
async function listen(t, where) {
  const server = createServer((socket) => socket.end("hello")).listen(where);
  t.after(() => server.close());
  await once(server, "listening");
  return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
}

test("hosts admits one port, and not another", confined, async (t) => {
  const loopback = { host: "127.0.0.1", port: 0 };
  const [granted, other] = [await listen(t, loopback), await listen(t, loopback)];
  const sh = shellTool({ exec: ["bash", "cat"], hosts: [`127.0.0.1:${granted}`] });
  const read = async (/** @type {number} */ port) => (await sh.exec(`bash -c 'cat < /dev/tcp/127.0.0.1/${port}'`)).stdout;
  assert.deepEqual([await read(granted), await read(other)], ["hello", ""]);
  assert.throws(() => shellTool({ hosts: ["http://a.test/path"] }), { code: "SHELLGUARD_INVALID_REGISTRATION", message: /hosts/ });
});

test("sockets admits one socket, and not another", confined, async (t) => {
  const folder = folderWith({ "client.js": "require('net').connect(process.argv[2]).pipe(process.stdout);" });
  for (const name of ["granted", "other"]) await listen(t, { path: join(folder, name) });
  const sh = shellTool({ exec: [process.execPath], sockets: [join(folder, "granted")], sandboxProfile: "permissive" });
  const read = async (/** @type {string} */ name) => (await sh.exec(`'${process.execPath}' client.js ${name}`, {}, { roots: [folder] })).stdout;
  assert.deepEqual([await read("granted"), await read("other")], ["hello", ""]);
});

test("denyRead and denyWrite hold, from an entry and from the options", confined, async (t) => {
  t.after(() => process.chdir(packageFolder));
  const folder = folderWith({ a: "a", "deep/b.key": "b", c: "c", d: "d", e: "e", ".env": "f" });
  process.chdir(folder);
  const sh = shellTool({ write: ["."], denyRead: ["*.key"], denyWrite: ["./d"] });
  process.chdir(packageFolder);
  const options = { roots: [folder], denyRead: ["c"], denyWrite: ["e"] };
  assert.equal((await sh.exec("cat a deep/b.key c d e .env", {}, options)).stdout, "ade");
  await sh.exec("for name in a d e; do printf + >> $name; done", {}, options);
  assert.deepEqual(["a", "d", "e"].map((name) => readFileSync(join(folder, name), "utf8")), ["a+", "d", "e"]);
});

test("no command can change a policy that the registry has loaded", confined, async () => {
  const folder = folderWith({ "policy.toml": "version = 1\n", notes: "" });
  const sh = shellTool({ write: [folder] });
  sh.options.registry.load(join(folder, "policy.toml"));
  await sh.exec("for name in policy.toml notes; do printf + >> $name; done", {}, { roots: [folder] });
  assert.deepEqual(["policy.toml", "notes"].map((name) => readFileSync(join(folder, name), "utf8")), ["version = 1\n", "+"]);
});
