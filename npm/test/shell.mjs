import { AllowlistRegistry, guardExec, guardSpawn, guardStart, ReplayWindow, sandboxStatus } from "mcp-shellguard";

/** @typedef {import("mcp-shellguard").Call} Call @typedef {import("mcp-shellguard").SpawnOptions} SpawnOptions */

/** Registers /bin/sh, so that a test can script what its command does. @param {Partial<import("mcp-shellguard").AllowlistEntry>} entry */
export function shellTool(entry = {}) {
  const options = { registry: new AllowlistRegistry(), replay: new ReplayWindow() };
  options.registry.register({ toolName: "sh", executable: "/bin/sh", argsPatterns: ["-c", "(?s).+"], exec: ["cat", "head", "sleep"], ...entry });
  return {
    options,
    /** @param {string} script @param {Partial<Call>} call @param {Partial<SpawnOptions>} more */
    exec: (script, call = {}, more = {}) =>
      guardExec({ toolName: "sh", command: "/bin/sh", args: ["-c", script], ...call }, { ...options, ...more }),
    /** @param {string} script @param {Partial<SpawnOptions>} more */
    spawn: (script, more = {}) => guardSpawn({ toolName: "sh", file: "/bin/sh", args: ["-c", script] }, { ...options, ...more }),
    /** @param {string} script @param {Partial<Call>} call @param {Partial<SpawnOptions>} more */
    start: (script, call = {}, more = {}) => guardStart({ toolName: "sh", args: ["-c", script], ...call }, { ...options, ...more }),
    /**
     * Starts a command that sleeps, and gives the ids of its parent, itself and its child once all three run.
     * @param {Partial<SpawnOptions>} more
     * @returns {Promise<{ guard: number, pids: number[], result: Promise<unknown> }>}
     */
    startSleeping(more = {}) {
      return new Promise((resolve, reject) => {
        const result = this.spawn("sleep 600 & echo $PPID $$ $!; wait", {
          ...more,
          onStdout(chunk) {
            const [guard = NaN, ...pids] = String(chunk).split(" ").map(Number);
            resolve({ guard, pids, result });
          },
        });
        result.catch(reject);
      });
    },
  };
}

const status = await sandboxStatus("sh", shellTool().options);

/** Test options that skip where the kernel can't confine. */
export const confined = { skip: !status.confined && status.notes.join("; ") };
