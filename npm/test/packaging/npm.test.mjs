import assert from "node:assert/strict";
import { readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exampleHash, folderWith, packageFolder, run } from "../helpers.mjs";
import { allTargets, checkPrograms, policies, repository, repositoryWith, version, vulnerableServer } from "./release.mjs";

const tarballs = folderWith();
run([process.execPath, "npm/scripts/pack.mjs", "--out", tarballs, ...(allTargets ? ["--all"] : [])], { cwd: repository });

const PATH = folderWith();
for (const name of ["node", "npm", "npx", "sh"]) {
  symlinkSync(realpathSync(run(["sh", "-c", 'command -v "$1"', "sh", name]).stdout.trim()), join(PATH, name));
}
const example = readFileSync(join(repository, "docs/node.md"), "utf8").split(/```(?:ts)?\n/)[1] ?? "";
const cwd = repositoryWith({
  "package.json": '{ "private": true }',
  "example.mjs": example,
  "example.mts": example,
  "src/server.js": vulnerableServer,
});
const options = { cwd, env: { PATH, HOME: folderWith(), npm_config_offline: "true" } };
const ownTarballs = [`mcp-shellguard-${version}.tgz`, `mcp-shellguard-${process.platform}-${process.arch}-${version}.tgz`];
run(["npm", "install", ...ownTarballs.map((name) => join(tarballs, name))], options);

test("the tarballs install with no Go, no network and no script", () => {
  run(["sh", "-c", "! command -v go"], options);
  assert.equal(readdirSync(tarballs).length, allTargets ? 7 : 2);
  assert.doesNotMatch(readFileSync(join(cwd, "package-lock.json"), "utf8"), /hasInstallScript/);
  // The other platforms' packages are in no registry, so a lock file can't hold them.
  if (!allTargets) run(["npm", "ci"], options);
  checkPrograms(join(cwd, "node_modules/.bin"), options.env);
});

test("the manual's example prints commits, the tier and the hash", () => {
  assert.match(run(["node", "example.mjs"], options).stdout, new RegExp(`^[0-9a-f]{7,} First commit\n+CRITICAL\n${exampleHash}\n$`));
});

test("require works as import does", () => {
  const body = example.replace(/import (.*) from (.*);/, "const $1 = require($2);");
  writeFileSync(join(cwd, "example.cjs"), `(async () => {\n${body}})();`);
  assert.equal(run(["node", "example.cjs"], options).stdout, run(["node", "example.mjs"], options).stdout);
});

test("the shipped policies are there, as files and by name", () => {
  assert.deepEqual(readdirSync(join(cwd, "node_modules/mcp-shellguard/policies")), policies);
  const body = `const { AllowlistRegistry, guardExec } = require("mcp-shellguard");
    const registry = new AllowlistRegistry();
    registry.load(process.argv[1] ?? require.resolve("mcp-shellguard/policies/git-read.toml"));
    guardExec({ toolName: "git_log" }, { registry }).then(({ stdout }) => console.log(stdout));`;
  const withGit = { cwd, env: { ...options.env, PATH: `${PATH}:/usr/bin` } };
  for (const name of [[], ["builtin:git-read"]]) assert.match(run(["node", "-e", body, ...name], withGit).stdout, /First commit/);
});

test("npx scans", () => {
  const { stdout } = run(["npx", "mcp-shellguard-audit", "scan", "./src", "--severity-floor", "HIGH"], { ...options, status: 1 });
  assert.match(stdout, /exec_template_literal_with_input/);
});

test("tsc --strict accepts the example, and refuses a wrong call", () => {
  const tsc = [join(packageFolder, "node_modules/.bin/tsc"), "--strict", "--noEmit"];
  writeFileSync(join(cwd, "types.cts"), 'import api = require("mcp-shellguard");\nnew api.AllowlistRegistry().has("a");\n');
  run([...tsc, "example.mts"], options);
  run([...tsc, "--module", "node16", "example.mts", "types.cts"], options);
  writeFileSync(join(cwd, "wrong.mts"), example.replace("count: 10", 'count: "10"'));
  assert.match(run([...tsc, "wrong.mts"], { ...options, status: 2 }).stdout, /'string' is not assignable to type 'number'/);
});
