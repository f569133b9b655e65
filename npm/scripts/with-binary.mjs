// Runs node with the given arguments, and with a shellguard that is built from this checkout.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { buildShellguard, programFile, repository } from "./go.mjs";

if (!process.env.SHELLGUARD_BINARY) {
  const folder = join(repository, "npm", "node_modules", ".cache");
  buildShellguard(folder, "devel");
  process.env.SHELLGUARD_BINARY = join(folder, programFile);
}
process.exitCode = spawnSync(process.execPath, process.argv.slice(2), { stdio: "inherit" }).status ?? 1;
