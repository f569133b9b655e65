// VULNERABLE ON PURPOSE: git_log lets its caller run any command. Scan it or wrap it; never deploy it.
import { exec, execFile } from "node:child_process";
import { promisify } from "node:util";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const execAsync = promisify(exec);
const execFileAsync = promisify(execFile);
const server = new McpServer({ name: "vulnerable-git", version: "1.0.0" });

async function recentCommits(ref) {
  const { stdout } = await execAsync(`git log --oneline -n 5 ${ref}`, { timeout: 10_000, maxBuffer: 1 << 20 });
  return stdout;
}

server.registerTool(
  "git_log",
  { description: "List the last five commits of a branch or tag", inputSchema: { ref: z.string() } },
  async ({ ref }) => ({ content: [{ type: "text", text: await recentCommits(ref) }] }),
);

// Safe: no shell is involved, and after "--" git reads the path as a path.
server.registerTool(
  "git_blame",
  { description: "Show who last changed each line of a file", inputSchema: { path: z.string() } },
  async ({ path }) => {
    const { stdout } = await execFileAsync("git", ["blame", "--", path], { timeout: 10_000, maxBuffer: 1 << 20 });
    return { content: [{ type: "text", text: stdout }] };
  },
);

await server.connect(new StdioServerTransport());
