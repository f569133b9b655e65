import assert from "node:assert/strict";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import * as api from "mcp-shellguard";
import { folderWith, packageFolder } from "./helpers.mjs";
import { confined, shellTool } from "./shell.mjs";

const echo = { toolName: "echo", executable: "/bin/echo", argsPatterns: ["[a-z]+"] };

test("import and require give the same classes", () => {
  const required = Object.entries(createRequire(import.meta.url)("mcp-shellguard"));
  assert.ok(required.length >= 10);
  for (const [name, value] of required) assert.equal(Reflect.get(api, name), value, name);
});

test("an invalid entry throws at once", () => {
  const registry = new api.AllowlistRegistry();
  /** @type {[any, RegExp][]} */
  const cases = [
    [{ argsPatterns: ["("] }, /missing closing \)/],
    [{ argsPatterns: ["(?!-).+"] }, /\(\?!/],
    [{ argsPatterns: [/x/] }, /argsPatterns\[0\] must be a string, not an object \(RegExp\)/],
    [{ argsPatterns: undefined }, /argsPatterns must be an array/],
    [{ cwdPatern: "/srv/**" }, /no field "cwdPatern"/],
    [{ executable: "no-such-program" }, /not on PATH/],
    [{ sandboxProfile: "lax" }, /"lax" is not strict/],
    [{ read: ["/no/such/folder"] }, /no\/such\/folder/],
    [{ network: "false" }, /network must be a boolean/],
  ];
  for (const [change, message] of cases) {
    assert.throws(() => registry.register({ ...echo, ...change }), { name: "ShellguardError", code: "SHELLGUARD_INVALID_REGISTRATION", message });
  }
  assert.deepEqual(registry.list(), []);
  registry.register(echo);
  assert.throws(() => registry.register(echo), /already registered/);
});

test("an entry changes only by removal", async () => {
  const options = { registry: new api.AllowlistRegistry(), unconfined: true };
  const say = (/** @type {string} */ word) => api.guardExec({ toolName: "echo", command: "/bin/echo", args: [word] }, options);
  const entry = structuredClone(echo);
  options.registry.register(entry);
  entry.argsPatterns.push(".+");
  /** @type {string[]} */ (options.registry.get("echo")?.argsPatterns).push(".+");
  assert.deepEqual(options.registry.list(), [{ ...echo, sandboxProfile: "standard" }]);
  await assert.rejects(say("1"), api.ShellguardDenied);

  const madeBefore = say("a");
  assert.equal(options.registry.remove("echo"), true);
  await assert.rejects(say("a"), /not registered/);
  assert.equal((await madeBefore).stdout, "a\n");
  options.registry.register({ ...echo, argsPatterns: ["1"] });
  assert.equal((await say("1")).stdout, "1\n");
});

test("names and relative paths mean what they did at registration", confined, async (t) => {
  const { PATH } = process.env;
  const restore = () => (Object.assign(process.env, { PATH }), process.chdir(packageFolder));
  t.after(restore);
  const folder = folderWith({ "bin/greet": "#!/bin/sh\necho hello\n", "tools/wave": "#!/bin/sh\necho wave\n", "data/file": "data\n" });
  for (const script of ["bin/greet", "tools/wave"]) chmodSync(`${folder}/${script}`, 0o755);
  process.chdir(folder);
  process.env.PATH = `${folder}/bin:${PATH}`;
  const sh = shellTool({ read: ["data"], exec: ["cat", "./tools"] });
  sh.options.registry.register({ toolName: "greet", executable: "greet", argsPatterns: [] });
  restore();
  assert.equal((await api.guardExec({ toolName: "greet", command: "greet" }, sh.options)).stdout, "hello\n");
  assert.equal((await sh.exec(`cat ${folder}/data/file; ${folder}/tools/wave`)).stdout, "data\nwave\n");
});

test("a granted folder that has become a link grants nothing", async () => {
  const granted = folderWith();
  const sh = shellTool({ read: [granted] });
  rmSync(granted, { recursive: true });
  symlinkSync(folderWith({ secret: "s3cret" }), granted);
  await assert.rejects(sh.exec(`cat ${granted}/secret`), { code: "SHELLGUARD_INVALID_REGISTRATION", message: /leads elsewhere/ });
});
