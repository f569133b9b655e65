import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { folderWith, run } from "../helpers.mjs";
import { goEnv, repository, repositoryWith, version, vulnerableServer } from "./release.mjs";

const action = parse(readFileSync(join(repository, "action.yml"), "utf8"));

/**
 * Runs the action's scan step as a runner would, and gives its log, its outputs and the files of its findings.
 * @param {string} cwd @param {Record<string, string>} inputs @param {number} status
 */
function runAction(cwd, inputs, status) {
  const step = action.runs.steps.find((/** @type {{ id?: string }} */ { id }) => id === "scan");
  const RUNNER_TEMP = folderWith({ output: "" });
  /** @type {NodeJS.ProcessEnv} */
  const env = { ...process.env, RUNNER_TEMP, GITHUB_OUTPUT: join(RUNNER_TEMP, "output"), GITHUB_ACTION_PATH: repository };
  for (const [variable, expression] of Object.entries(step.env)) {
    const [, input = ""] = /^\$\{\{ inputs\.(\S+) \}\}$/.exec(expression) ?? [];
    env[variable] = inputs[input] ?? action.inputs[input].default;
  }
  const log = run(["bash", "-eo", "pipefail", "-c", step.run], { cwd, env, status }).stdout;
  const outputs = Object.fromEntries(readFileSync(join(RUNNER_TEMP, "output"), "utf8").split("\n").map((line) => line.split("=")));
  /** @type {any[]} */
  const results = outputs["sarif-file"] ? JSON.parse(readFileSync(join(cwd, outputs["sarif-file"]), "utf8")).runs[0].results : [];
  const files = new Set(results.map(({ locations }) => decodeURIComponent(locations[0].physicalLocation.artifactLocation.uri)));
  return { log, outputs, files: [...files] };
}

test("no script of the action holds an expression", () => {
  for (const step of action.runs.steps) assert.doesNotMatch(step.run ?? "", /\$\{\{/);
});

test("the action fails on findings, and leaves SARIF and a readable log", () => {
  const cwd = repositoryWith({ "src/server.js": vulnerableServer, kept: "kept" });
  symlinkSync("kept", join(cwd, "shellguard.sarif"));
  const { log, outputs, files } = runAction(cwd, {}, 1);
  assert.deepEqual([outputs["exit-code"], outputs["sarif-file"], files], ["1", "shellguard.sarif", ["src/server.js"]]);
  assert.match(log, /^::stop-commands::(\w{32})\n.*git_log.*\n::\1::\n$/s);
  assert.equal(readFileSync(join(cwd, "kept"), "utf8"), "kept");
});

test("the action's inputs are arguments, not shell text or flags", () => {
  const odd = "a b; touch ran $(touch ran) `touch ran` *";
  const cwd = repositoryWith(Object.fromEntries([odd, "--help", "--help/skipped", "other"].map((name) => [`${name}/s.js`, vulnerableServer])));
  const inputs = { paths: `${odd}\r\n\r\n--help\r\n`, ignore: "skipped\n$(touch ran)", "sarif-file": `-${odd}/r.sarif`, "fail-on-findings": "false" };
  assert.deepEqual(runAction(cwd, inputs, 0).files, ["--help/s.js", `${odd}/s.js`]);
  assert.ok(!existsSync(join(cwd, "ran")));
});

test("the action passes on each filter", () => {
  const cwd = repositoryWith({
    "flow.js": vulnerableServer,
    "shape.js": "export const f = (a) => spawn('ls', [a]);\n",
    "pragma.js": `// shellguard:ignore-file\n${vulnerableServer}`,
    "vendor/v.js": vulnerableServer,
  });
  const everywhere = { "flows-only": "true", "no-pragmas": "true", "no-ignore": "true" };
  assert.deepEqual(runAction(cwd, everywhere, 1).files, ["flow.js", "pragma.js", "vendor/v.js"]);
  run(["go", "build", "-o", cwd, "./cmd/shellguard"], { cwd: repository });
  run(["./shellguard", "scan", "flow.js", "--format=json", "--output=base line.json"], { cwd, status: 1 });
  assert.deepEqual(runAction(cwd, { baseline: "base line.json" }, 0).files, []);
  assert.deepEqual(runAction(cwd, { baseline: "base line.json", "severity-floor": "medium" }, 1).files, ["shape.js"]);
});

test("the action fails on bad input or an incomplete scan, whatever fail-on-findings says", () => {
  const cwd = repositoryWith({ "server.js": vulnerableServer, "broken.js": "function (" });
  assert.match(runAction(cwd, { "flows-only": "yes" }, 2).log, /flows-only must be true or false/);
  const badFloor = runAction(cwd, { "severity-floor": "HIGH --help" }, 2);
  assert.match(badFloor.log, /HIGH --help/);
  assert.deepEqual([badFloor.outputs["sarif-file"], readdirSync(cwd)], [undefined, [".git", "broken.js", "server.js"]]);
  const incomplete = runAction(cwd, { "fail-on-findings": "false" }, 2);
  assert.match(incomplete.log, /broken\.js.*::error .*incomplete/s);
  assert.deepEqual(incomplete.files, ["server.js"]);
});

test("the pre-commit hook stops a commit that adds an injection", () => {
  const config = { repos: [{ repo: repository, rev: `v${version}`, hooks: [{ id: "shellguard" }] }] };
  const cwd = repositoryWith({ ".pre-commit-config.yaml": JSON.stringify(config) });
  const options = { cwd, env: { ...process.env, PRE_COMMIT_HOME: folderWith(), GOMODCACHE: goEnv("GOMODCACHE") } };
  run(["pre-commit", "install"], options);
  const commit = (/** @type {string} */ source, /** @type {number} */ status) => {
    writeFileSync(join(cwd, "server.mjs"), source);
    run(["git", "add", "server.mjs"], options);
    return run(["git", "commit", "--message=Change"], { ...options, status }).stderr;
  };
  assert.match(commit("export const a = 1;\n", 0), /shellguard\.+Passed/);
  assert.match(commit(vulnerableServer, 1), /shellguard\.+Failed.*git_log/s);
});
