// @ts-check
// Lets the Go tests call tools through an official TypeScript client: one JSON line in, one out.
// Usage: node client.js sdk|client PROTOCOL COMMAND ARGS...
import { createInterface } from "node:readline";

const [library, protocol, command, ...args] = process.argv.slice(2);
const info = { name: "shellguard-e2e", version: "1.0.0" };

/** @returns {Promise<[client: any, protocol: string | undefined]>} */
async function connect() {
  if (library === "sdk") {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const client = new Client(info);
    let negotiated;
    const setProtocolVersion = (/** @type {string} */ version) => void (negotiated = version);
    await client.connect(Object.assign(new StdioClientTransport({ command, args }), { setProtocolVersion }));
    return [client, negotiated];
  }
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const options = protocol >= "2026-07-28" ? { versionNegotiation: { mode: { pin: protocol } } } : { supportedProtocolVersions: [protocol] };
  const client = new Client(info, options);
  await client.connect(new StdioClientTransport({ command, args }));
  return [client, client.getNegotiatedProtocolVersion()];
}

const [client, negotiated] = await connect();
// A client holds results to their output schemas only once it has listed the tools.
const { tools } = await client.listTools();
console.log(JSON.stringify({ protocol: negotiated, tools }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
