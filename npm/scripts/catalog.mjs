// Writes the Go program's profiles and rules beside the compiled package, so that importing it starts no process.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./go.mjs";

const folder = process.argv[2] ?? join(repository, "npm", "lib");
writeFileSync(join(folder, "catalog.json"), execFileSync(process.env.SHELLGUARD_BINARY ?? "shellguard", ["bridge", "catalog"]));
