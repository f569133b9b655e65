// Builds the npm tarballs: mcp-shellguard, and a package with the Go program for this platform or for all six.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildShellguard, go, processors, programFile, repository, systems } from "./go.mjs";

const source = join(repository, "npm");

/** @param {string} problem @returns {never} */
function refuse(problem) {
  console.error(`${problem}\nusage: node npm/scripts/pack.mjs [--all] [--version VERSION] [--out FOLDER]`);
  process.exit(2);
}

function parseFlags() {
  try {
    return parseArgs({ options: { all: { type: "boolean" }, version: { type: "string" }, out: { type: "string" } } }).values;
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message);
  }
}

/** The commit's tag, or else what GoReleaser calls a snapshot. */
function versionFromGit() {
  const git = (/** @type {string[]} */ ...args) => spawnSync("git", args, { cwd: repository, encoding: "utf8" }).stdout?.trim();
  const tag = git("describe", "--tags", "--exact-match", "--match=v[0-9]*");
  if (tag && !git("status", "--porcelain")) return tag.slice(1);
  const commit = git("rev-parse", "--short", "HEAD");
  return commit ? `0.0.0-dev.g${commit}` : "0.0.0-dev";
}

/** @param {string} cwd @param {string[]} args */
function npm(cwd, ...args) {
  // On Windows npm is a batch file, which only a shell can start; its script lies beside node.
  const command = process.platform === "win32" ? [process.execPath, join(dirname(process.execPath), "node_modules/npm/bin/npm-cli.js")] : [];
  execFileSync(command[0] ?? "npm", [...command.slice(1), "--loglevel=error", ...args], { cwd, stdio: ["ignore", 2, 2] });
}

/** @param {string} folder @param {object} manifest */
function pack(folder, manifest) {
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  cpSync(join(repository, "LICENSE"), join(folder, "LICENSE"));
  npm(folder, "pack", "--pack-destination", out);
}

const flags = parseFlags();
const version = flags.version ?? versionFromGit();
if (!/^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(version)) refuse(`${JSON.stringify(version)} is not a version such as 1.2.3`);
const targets = Object.entries(systems)
  .flatMap(([os, GOOS]) => Object.entries(processors).map(([cpu, GOARCH]) => ({ os, cpu, GOOS, GOARCH })))
  .filter(({ os, cpu }) => flags.all || (os === process.platform && cpu === process.arch));
if (targets.length === 0) refuse(`there is no package for ${process.platform} on ${process.arch}`);

const out = resolve(flags.out ?? join(source, "tarballs"));
mkdirSync(out, { recursive: true });
// The default folder holds one build, so that `npm install npm/tarballs/*.tgz` means that one.
if (!flags.out) for (const name of readdirSync(out)) if (/^mcp-shellguard-.*\.tgz$/.test(name)) rmSync(join(out, name));

const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
const stage = mkdtempSync(join(tmpdir(), "shellguard-pack-"));
try {
  const notices = join(stage, "THIRD_PARTY_LICENSES");
  go(["run", "./internal/notices", notices]);
  /** Only what is built is named, so that installing these tarballs looks nothing up. @type {Record<string, string>} */
  const optionalDependencies = {};
  for (const { os, cpu, GOOS, GOARCH } of targets) {
    const name = `@mcp-shellguard/${os}-${cpu}`;
    const folder = join(stage, name);
    buildShellguard(join(folder, "bin"), version, { GOOS, GOARCH });
    cpSync(notices, join(folder, "THIRD_PARTY_LICENSES"));
    const description = `The shellguard program for ${os} on ${cpu}, which the package mcp-shellguard runs`;
    pack(folder, { name, version, description, license: manifest.license, os: [os], cpu: [cpu], preferUnplugged: true });
    optionalDependencies[name] = version;
  }

  const main = join(stage, manifest.name);
  npm(source, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--include=dev");
  npm(source, "exec", "--no", "--", "tsc", "--outDir", join(main, "lib"));
  buildShellguard(stage, version);
  const env = { ...process.env, SHELLGUARD_BINARY: join(stage, programFile) };
  execFileSync(process.execPath, [join(source, "scripts", "catalog.mjs"), join(main, "lib")], { env, stdio: "inherit" });
  cpSync(join(source, "README.md"), join(main, "README.md"));
  cpSync(join(repository, "docs", "node.md"), join(main, "API.md"));
  cpSync(join(repository, "policies"), join(main, "policies"), { recursive: true });
  pack(main, { ...manifest, version, files: [...manifest.files, "API.md", "policies/*.toml"], optionalDependencies });
} finally {
  rmSync(stage, { recursive: true, force: true });
}
console.log(`The tarballs are in ${out}`);
