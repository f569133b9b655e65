import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import * as api from "mcp-shellguard";
import { folderWith, packageFolder, projectWith, run, tsc } from "./helpers.mjs";
import { confined, shellTool } from "./shell.mjs";

const program = readFileSync(join(packageFolder, "test/fixtures/old-program.mts"), "utf8");

test("a program for mcp-stdio-shellguard compiles and runs with only its import changed", confined, () => {
  const source = 'import { exec } from "node:child_process";\nexport const list = (folder) => exec(`ls ${folder}`);\n';
  const cwd = projectWith({
    "program.mts": program.replace('from "mcp-stdio-shellguard"', 'from "mcp-shellguard"'),
    "src/server.js": source,
    "src/skipped/other.js": source,
  });
  // An import that the program doesn't use is an error.
  run([...tsc, "--noUnusedLocals", "program.mts"], { cwd });
  assert.equal(run([process.execPath, "program.mjs"], { cwd }).stdout, "done\n");
});

test("of the old package's 27 exports, that program uses all but the two that the guide lists", () => {
  const used = /import \{(\n.*?)\} from/s.exec(program)?.[1]?.split(",").map((name) => name.trim()).filter((name) => /^\w+$/.test(name));
  assert.equal(new Set(used).size, 25);
  const guide = readFileSync(join(packageFolder, "../docs/migrating.md"), "utf8");
  for (const name of ["attachSandbox", "evaluateCall"]) assert.ok(!(name in api) && guide.includes(`\`${name}\``), name);
});

test("canonicalHash agrees with the guard", async () => {
  const odd = fc.constantFrom(..."\u200b\u200d\u200e\u2028\u2029\u202e\u202f\u2060\u2061\u2065\u2069\ufeff\uff41\ufb01e\u0301\u00e9\"\\<\b\f\n\x1b\x7f😀");
  const text = fc.string({ unit: fc.oneof(odd, fc.string({ unit: "binary-ascii", minLength: 1, maxLength: 1 })) });
  const env = fc.dictionary(fc.stringMatching(/^[A-Za-z_]{1,4}$/), text, { noNullPrototype: true });
  const window = new api.ReplayWindow();
  const property = fc.asyncProperty(fc.record({ executable: text, args: fc.array(text), cwd: fc.option(text, { nil: undefined }), env }), async (call) => {
    assert.equal(api.canonicalHash({ ...call, envKeys: Object.keys(call.env) }), (await window.check(call)).canonicalHash);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the profiles are those that the guard applies, and can't be changed", confined, async () => {
  for (const sandboxProfile of /** @type {const} */ (["strict", "standard", "permissive"])) {
    const { timeoutMs, maxStdoutBytes, maxStderrBytes, fdBudget } = await api.sandboxStatus("sh", shellTool({ sandboxProfile }).options);
    const { cgroup, ...limits } = api.resolveLimits(sandboxProfile);
    assert.deepEqual(limits, { timeoutMs, maxStdoutBytes, maxStderrBytes, fdBudget });
  }
  assert.throws(() => (api.SANDBOX_PROFILES.strict.timeoutMs = 1), TypeError);
  assert.throws(() => api.resolveLimits(/** @type {any} */ ("toString")), /strict, standard, permissive/);
});

test("an error's arguments in the wrong order are refused", () => {
  const { ShellguardError, ShellguardDenied } = /** @type {any} */ (api);
  assert.throws(() => new ShellguardError("no", "SHELLGUARD_DENIED"), /takes \(code, message, meta\)/);
  assert.throws(() => new ShellguardDenied("no", "SHELLGUARD_DENIED"), /takes \(code, message, meta\)/);
});

test("a replaced spawn is refused, not ignored", async () => {
  await assert.rejects(shellTool().exec("true", {}, /** @type {any} */ ({ spawnImpl() {} })), /no field "spawnImpl"/);
});

test("the old package's command lines and pragmas mean the same", () => {
  const cwd = folderWith({ "a/x.js": "eval(a);", "b/x.js": "eval(b);", "c.js": "// shellguard:ignore-next-line checked by hand\neval(c);", "d.js": "eval(d);" });
  const audit = [process.execPath, join(packageFolder, "lib/bin/audit.js")];
  const { stdout } = run([...audit, "scan", ".", "--ignore", "**/a/**", "**/b/**", "--format", "json", "--severity-floor", "high"], { cwd, status: 1 });
  assert.deepEqual(JSON.parse(stdout).findings.map((/** @type {api.AuditFinding} */ { file }) => file), ["d.js"]);
  assert.match(run([...audit, "-V"]).stdout, /^\S+\n$/);
});
