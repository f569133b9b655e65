import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse, stringify } from "yaml";
import { folderWith, run } from "../helpers.mjs";
import { allTargets, checkPrograms, goEnv, policies, programs, repository, version } from "./release.mjs";

const module = "github.com/mcp-shellguard/shellguard";

// The module comes from this repository by git, and its dependencies from those already downloaded. A module cache
// of its own keeps the made-up release out of the real one.
const env = {
  ...process.env,
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: `url.file://${repository}.insteadOf`,
  GIT_CONFIG_VALUE_0: `https://${module}`,
  GIT_ALLOW_PROTOCOL: "file",
  GOPRIVATE: module,
  GOPROXY: `file://${goEnv("GOMODCACHE")}/cache/download`,
  GOSUMDB: "off",
  GOMODCACHE: folderWith(),
  GOFLAGS: "-trimpath -modcacherw",
};

test("go install from a git URL gives programs that scan", () => {
  const GOBIN = folderWith();
  run(["go", "install", `${module}/cmd/...@v${version}`], { cwd: folderWith(), env: { ...env, GOBIN } });
  assert.deepEqual(readdirSync(GOBIN), programs);
  checkPrograms(GOBIN);
});

const guardUser = `package main

import (
	"context"
	"fmt"
	"log"

	"${module}/guard"
)

func main() {
	var registry guard.Registry
	if err := registry.Register(guard.Entry{ToolName: "echo", Executable: "echo", ArgsPatterns: []string{"[a-z]+"}}); err != nil {
		log.Fatal(err)
	}
	g, err := guard.New(&registry, guard.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := g.Exec(context.Background(), guard.Call{ToolName: "echo", Args: []string{"hello"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Stdout, result.TrustTier)
}
`;

test("another module runs a command through guard, and links no parser", () => {
  const options = { cwd: folderWith({ "main.go": guardUser }), env };
  run(["go", "mod", "init", "example.test/user"], options);
  run(["go", "get", `${module}/guard@v${version}`], options);
  assert.equal(run(["go", "run", "."], options).stdout, "hello\nCRITICAL");
  const linked = run(["go", "list", "-deps", "."], options).stdout.split("\n");
  assert.ok(linked.includes(`${module}/internal/sandbox`));
  assert.deepEqual(linked.filter((name) => /esbuild|sobek|mvdan|modelcontextprotocol|\/audit|^go\/parser/.test(name)), []);
});

test("the release archive holds static programs that scan, policies and completions", () => {
  const config = parse(readFileSync(join(repository, ".goreleaser.yaml"), "utf8"), { merge: true });
  const goarch = goEnv("GOARCH");
  config.dist = folderWith();
  if (!allTargets) for (const build of config.builds) Object.assign(build, { goos: ["linux"], goarch: [goarch] });
  const configFile = join(folderWith(), "goreleaser.yaml");
  writeFileSync(configFile, stringify(config));
  run(["goreleaser", "release", "--parallelism=2", "--timeout=60m", "--config", configFile], { cwd: repository });

  const name = `shellguard_${version}_linux_${goarch}`;
  const verified = run(["sha256sum", "--check", "checksums.txt"], { cwd: config.dist }).stdout;
  assert.equal(verified.match(/\.(tar\.gz|zip): OK/g)?.length, allTargets ? 6 : 1);
  const unpacked = folderWith();
  run(["tar", "--extract", "--file", join(config.dist, `${name}.tar.gz`)], { cwd: unpacked });
  const folder = join(unpacked, name);
  checkPrograms(folder);
  for (const program of programs) run(["ldd", join(folder, program)], { status: 1 });
  assert.deepEqual(readdirSync(join(folder, "policies")), policies);
  assert.deepEqual(readdirSync(join(folder, "completions")), ["bash", "fish", "ps1", "zsh"].map((shell) => `shellguard.${shell}`));
  assert.match(run(["bash", "-c", ". completions/shellguard.bash; complete -p shellguard"], { cwd: folder }).stdout, /-F/);
  assert.match(readFileSync(join(folder, "THIRD_PARTY_LICENSES"), "utf8"), /==== github.com\/spf13\/cobra .* ====\s+Apache License/);
});
