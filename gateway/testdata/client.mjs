// Drives a gateway with the TypeScript SDK, which checks each message against the
// protocol's schemas and each structured result against its tool's.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

async function drive(name, transport, questionsWanted) {
  const client = new Client({ name: "typescript", version: "1" }, { capabilities: { elicitation: {} } });
  let questions = 0;
  client.setRequestHandler(ElicitRequestSchema, () => {
    questions++;
    return { action: "accept", content: {} };
  });
  await client.connect(transport);
  const call = (name, args) => client.callTool({ name, arguments: args });
  const run = async (plan) => (await call("run_plan", { plan })).structuredContent;

  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((t) => t.name), ["check_plan", "run_plan", "save_plan", "search_tools", "wait_run"]);
  assert.match((await call("search_tools", { query: "echo" })).content[0].text, /up\.echo\(/);
  assert.deepEqual(await run("print('hi')\nup.echo(6) * 7"), { result: 42, log: "hi\n", calls: 1 });
  assert.match((await run("up.ecko(1)")).error, /echo/);
  assert.equal((await run(`len(${(await run("'x' * 99999")).cut.handle})`)).result, 99999);
  assert.deepEqual((await call("run_plan", { plan: "up.media()" })).content.map((b) => b.type), ["text", "image", "audio", "resource"]);
  assert.equal((await run("up.pid() > 0")).result, true);
  assert.equal(questions, questionsWanted);

  const announced = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
  await call("save_plan", { name: "twice", description: "Doubles.", plan: "def main(n: int):\n    return 2 * up.echo(n)" });
  await announced;
  assert.equal((await client.listTools()).tools.find((t) => t.name === "twice").inputSchema.properties.n.type, "integer");
  assert.equal((await call("twice", { n: 4 })).structuredContent.result, 8);

  await client.close();
  console.log(name, "works");
}

await drive("stdio", new StdioClientTransport({ command: process.env.GATEWAY_COMMAND, env: process.env }), 0);
await drive("http", new StreamableHTTPClientTransport(new URL(process.env.GATEWAY_URL)), 1);
