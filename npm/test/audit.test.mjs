import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { relativiseFindings, renderReport, scanPath, severityAtOrAbove } from "mcp-shellguard";
import { folderWith, packageFolder } from "./helpers.mjs";

const vulnerable = readFileSync(join(packageFolder, "../examples/vulnerable-server/server.js"), "utf8");

test("a scan gives verdicts and flows, and every file by its absolute path", async () => {
  const folder = folderWith({ "a b/server.js": vulnerable, "broken.js": "const = ;" });
  const result = await scanPath(folder, { flowsOnly: true });
  const [finding] = result.findings;
  const file = join(folder, "a b/server.js");
  assert.deepEqual([finding?.verdict, finding?.file, finding?.flows[0]?.steps[0]?.file], ["reached", file, file]);
  assert.ok(result.summary.calls.reached > 0);
  assert.deepEqual(result.errors.map(({ file }) => file), [join(folder, "broken.js")]);

  const relative = relativiseFindings(result, folder);
  assert.deepEqual([relative.findings[0]?.flows[0]?.steps[0]?.file, relative.errors[0]?.file], ["a b/server.js", "broken.js"]);
  assert.equal(finding?.file, file);
  assert.deepEqual(JSON.parse(renderReport(relative, "json").report), relative);
});

test("a name that looks like a flag or a package is a path", async (t) => {
  t.after(() => process.chdir(packageFolder));
  process.chdir(folderWith({ "--help/a.js": vulnerable, "npm:b/b.js": vulnerable }));
  for (const name of ["--help", "npm:b"]) assert.equal((await scanPath(name, { ignoreGlobs: ["--version"] })).summary.filesScanned, 1);
});

test("each option reaches the scan", async () => {
  const folder = folderWith({ "a.js": "// shellguard:ignore-next-line\neval(a);\n", "b.js": "eval(b);\n", "vendor/c.js": "eval(c);\n" });
  const found = async (options = {}) => relativiseFindings(await scanPath(folder, options), folder).findings.map(({ file }) => file);
  assert.deepEqual(await found({ flowsOnly: false }), ["b.js"]);
  assert.deepEqual(await found({ noPragmas: true }), ["a.js", "b.js"]);
  assert.deepEqual(await found({ noIgnore: true, ignoreGlobs: ["{b,x}.js"] }), ["vendor/c.js"]);
  assert.deepEqual((await scanPath(folder, { maxFileBytes: 10 })).errors.map(({ file }) => file), [join(folder, "a.js")]);
  const baseline = join(folderWith(), "baseline.json");
  writeFileSync(baseline, renderReport(relativiseFindings(await scanPath(folder), process.cwd()), "json").report);
  assert.deepEqual(await found({ baseline, noPragmas: true }), ["a.js"]);
});

test("what can't be done is an error, never a clean result", async () => {
  const folder = folderWith({ "a.js": "" });
  await assert.rejects(scanPath(folder, /** @type {any} */ ({ severityFloor: "SEVERE" })), TypeError);
  await assert.rejects(scanPath(folder, /** @type {any} */ ({ ignore: [] })), /no field "ignore"/);
  await assert.rejects(scanPath(folder, { baseline: join(folder, "none.json") }), { code: "SHELLGUARD_SCAN_FAILED", message: /none\.json/ });
  await assert.rejects(scanPath(folder, { signal: AbortSignal.abort("enough") }), (reason) => reason === "enough");
  const result = await scanPath(folder);
  assert.throws(() => renderReport(result, /** @type {any} */ ("--help")), { name: "TypeError", message: /unknown format/ });
  assert.throws(() => renderReport(/** @type {any} */ ({}), "json"), { name: "TypeError", message: /findings/ });
  assert.throws(() => severityAtOrAbove("HIGH", /** @type {any} */ ("high")), TypeError);
});

test("a compiled copy still names its source once files are renamed", async () => {
  const folder = folderWith({ "package.json": "{}", "src/server.js": vulnerable, "dist/server.js": vulnerable });
  const { findings } = relativiseFindings(await scanPath(folder, { flowsOnly: true }), folder);
  assert.match(findings.find(({ file }) => file === "dist/server.js")?.copyOf ?? "", /^src\/server\.js:\d+:\d+$/);
});
