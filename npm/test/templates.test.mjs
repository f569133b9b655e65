import assert from "node:assert/strict";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { AllowlistRegistry, guardExec, guardSpawn, ReplayWindow, trustTier } from "mcp-shellguard";
import { folderWith, packageFolder, projectWith, run, tsc } from "./helpers.mjs";
import { confined } from "./shell.mjs";

/** @type {import("mcp-shellguard").TemplateEntry} */
const grep = {
  toolName: "grep",
  executable: "grep",
  argv: ["-h", "{numbers}", ["-m", "{limit}"], "-F", "-e", "{text}", "--", "{files}"],
  params: {
    numbers: { type: "boolean", flag: "-n", default: false },
    limit: { type: "integer", min: 1, max: 9, optional: true },
    text: { type: "text" },
    files: { type: "path", list: true },
  },
};

function grepTool() {
  const root = folderWith({ a: "x -> y\n--help\n", "-b": "p -> q\n" });
  const options = { registry: new AllowlistRegistry([grep]), replay: new ReplayWindow(), roots: [root] };
  return { options, call: (/** @type {any} */ params, more = {}) => guardExec({ toolName: "grep", params, ...more }, options) };
}

test("a template is called with parameters, or with arguments that it can produce", confined, async () => {
  const { options, call } = grepTool();
  const found = await call({ text: "->", files: ["a", "-b"], numbers: true, limit: undefined });
  assert.deepEqual([found.stdout, found.trustTier, found.isReplay], ["1:x -> y\n1:p -> q\n", "CRITICAL", false]);
  assert.equal((await call({ text: "--help", files: ["a"], limit: null })).stdout, "--help\n");
  const same = await guardSpawn({ toolName: "grep", args: ["-h", "-n", "-F", "-e", "->", "--", "a", "./-b"] }, options);
  assert.deepEqual([same.canonicalHash, same.isReplay], [found.canonicalHash, true]);
  await assert.rejects(call(undefined, { args: ["-r", "x"] }), { code: "SHELLGUARD_DENIED", message: /the form is: grep -h/ });
  const matches = (/** @type {string[]} */ ...args) => options.registry.match({ toolName: "grep", executable: "grep", args }).allowed;
  assert.deepEqual([matches("-h", "-F", "-e", "x", "--", "package.json"), matches("-h", "-F", "-e", "x", "--", folderWith()), matches()], [true, false, false]);
});

test("a wrong parameter is denied by name", async () => {
  const { call } = grepTool();
  /** @type {[object, RegExp][]} */
  const cases = [
    [{ limit: 10 }, /"limit" must be an integer from 1 to 9/],
    [{ limit: "1" }, /"limit" must be an integer/],
    [{ limit: NaN }, /params\["limit"\] must be/],
    [{ text: undefined }, /"text"/],
    [{ text: new Date() }, /params\["text"\] must be/],
    [{ text: { toJSON: () => "x" } }, /params\["text"\] must be/],
    [{ files: ["a", , "a"] }, /params\["files"\] must be/],
    [{ files: [folderWith()] }, /"files"/],
    [{ limt: 1 }, /"limt"/],
  ];
  for (const [change, message] of cases) await assert.rejects(call({ text: "x", files: ["a"], ...change }), { code: "SHELLGUARD_DENIED", message });
  assert.equal((await call({ text: 1, files: ["a"] }).catch((error) => error)).meta.param, "text");
});

test("a template is proved when it is registered", () => {
  const registry = new AllowlistRegistry();
  /** @type {import("mcp-shellguard").TemplateEntry} */
  const shell = { toolName: "sh", executable: "sh", argv: ["-c", "{line}"], params: { line: { type: "text" } } };
  /** @type {[any, RegExp][]} */
  const cases = [
    [shell, /runs_input/],
    [{ ...grep, argv: [...grep.argv, 1] }, /argv\[8\] must be a string/],
    [{ ...grep, params: { ...grep.params, text: { type: "text", patern: "a" } } }, /params\["text"\]: it has no field "patern"/],
    [{ ...grep, params: { ...grep.params, limit: { type: "integer", max: Infinity } } }, /max must be a whole number/],
    [{ ...grep, argv: undefined }, /argsPatterns must be/],
    [{ ...grep, argsPatterns: ["x"] }, /argv/],
    [{ ...grep, stdin: "yes" }, /stdin/],
  ];
  for (const [entry, message] of cases) assert.throws(() => registry.register(entry), { code: "SHELLGUARD_INVALID_REGISTRATION", message });
  assert.equal(registry.register({ ...shell, runsInput: true }).runsInput, true);
});

test("a parameter can be fed to stdin, and an entry can be registered again as it was given back", confined, async () => {
  const first = new AllowlistRegistry([{ toolName: "cat", executable: "cat", argv: [], stdin: "{text}", params: { text: { type: "text" } } }]);
  const registry = new AllowlistRegistry(first.list());
  assert.deepEqual([registry.get("cat")?.stdin, registry.list()], ["{text}", first.list()]);
  const property = fc.asyncProperty(fc.string({ unit: "binary" }).filter((text) => !text.includes("\0")), async (text) => {
    assert.equal((await guardExec({ toolName: "cat", params: { text } }, { registry })).stdout, text);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("TypeScript checks params against the template", () => {
  const cwd = projectWith({ "calls.mts": readFileSync(join(packageFolder, "test/fixtures/typed-params.mts"), "utf8") });
  run([...tsc, "--noEmit", "calls.mts"], { cwd });
});

const policy = `version = 1
roots = ["data"]

[tools.head]
executable = "head"
argv = ["-c", "{bytes}", "--", "{file}"]
params.bytes = { type = "integer", min = 1, max = 9223372036854775807, default = 9223372036854775807 }
params.file = { type = "path" }
`;

test("a policy's entries keep its roots and its numbers", confined, async () => {
  const folder = folderWith({ "policy.toml": policy, "data/a": "inside", "other/a": "other" });
  const registry = new AllowlistRegistry();
  assert.deepEqual(registry.load(join(folder, "policy.toml")).map(({ toolName }) => toolName), ["head"]);
  const head = (/** @type {string} */ file, options = {}) => guardExec({ toolName: "head", command: "head", params: { file } }, { registry, ...options });
  assert.equal((await head("a")).stdout, "inside");
  await assert.rejects(head(join(packageFolder, "package.json")), { code: "SHELLGUARD_DENIED" });
  assert.equal((await head("a", { roots: [join(folder, "other")] })).stdout, "other");
  assert.equal((await trustTier("head", { registry })).tier, "HIGH");

  renameSync(join(folder, "data"), join(folder, "moved"));
  symlinkSync("other", join(folder, "data"));
  await assert.rejects(head("a"), /leads elsewhere/);
});

test("a policy loads whole or not at all", () => {
  const folder = folderWith({ "two.toml": `${policy}\n[tools.a]\nexecutable = "true"\n`, "bad.toml": `${policy}colour = 1\n`, "data/a": "" });
  const registry = new AllowlistRegistry([{ ...grep, toolName: "head" }]);
  assert.throws(() => registry.load(join(folder, "two.toml")), /"head" is already registered/);
  assert.throws(() => registry.load(join(folder, "bad.toml")), { code: "SHELLGUARD_INVALID_REGISTRATION", message: /bad\.toml:9: unknown key/ });
  assert.equal(registry.list().length, 1);
});

test("the shipped policies for git load together, commit and read", confined, async () => {
  const cwd = folderWith({ "a.txt": "a" });
  for (const args of [["init"], ["config", "user.name", "test"], ["config", "user.email", "test@localhost"]]) run(["git", ...args], { cwd });
  const options = { registry: new AllowlistRegistry(), roots: [cwd] };
  for (const name of ["git-read", "git-commit"]) options.registry.load(`builtin:${name}`);
  const message = "Turn a -> b\n\n--not an option";
  await guardExec({ toolName: "git_add", params: { paths: ["a.txt"] } }, options);
  const { exitCode, stderr } = await guardExec({ toolName: "git_commit", params: { message } }, options);
  assert.equal(exitCode, 0, stderr);
  assert.equal(run(["git", "log", "--format=%B"], { cwd }).stdout.trim(), message);
  assert.match((await guardExec({ toolName: "git_log" }, options)).stdout, /Turn a -> b/);
});
