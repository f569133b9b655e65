// Times guardExec of /bin/true against Node's own execFile, and fails if it takes over 1.5 times as long.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { AllowlistRegistry, guardExec, ReplayWindow } from "mcp-shellguard";

const warmUpRounds = 100;
const rounds = 1000;
const highestRatio = 1.5;

const options = { registry: new AllowlistRegistry(), replay: new ReplayWindow() };
const execFileAsync = promisify(execFile);
const plain = () => execFileAsync("/bin/true");
async function guarded() {
  const { exitCode, trustTier } = await guardExec({ toolName: "true", command: "/bin/true", args: [] }, options);
  if (exitCode !== 0 || trustTier !== "CRITICAL") throw new Error(`exit code ${exitCode} at tier ${trustTier}`);
}

/** @param {() => unknown} work */
async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** @param {number[]} times */
function median(times) {
  return times.slice(warmUpRounds).sort((a, b) => a - b)[rounds / 2] ?? NaN;
}

const registering = await time(() => options.registry.register({ toolName: "true", executable: "/bin/true", argsPatterns: ["x"] }));
const firstCall = await time(guarded);
const plainTimes = [];
const guardedTimes = [];
// Taking turns puts both under the same load.
for (let round = 0; round < warmUpRounds + rounds; round++) {
  plainTimes.push(await time(plain));
  guardedTimes.push(await time(guarded));
}

const ratio = median(guardedTimes) / median(plainTimes);
console.log(`register    ${registering.toFixed(2)} ms`);
console.log(`first call  ${firstCall.toFixed(2)} ms`);
console.log(`execFile    ${median(plainTimes).toFixed(2)} ms (median of ${rounds})`);
console.log(`guardExec   ${median(guardedTimes).toFixed(2)} ms (median of ${rounds})`);
console.log(`ratio       ${ratio.toFixed(2)} (at most ${highestRatio})`);
process.exitCode = ratio <= highestRatio ? 0 : 1;
