// An MCP server on stdio, written by hand so that it can show a test the very text that it was sent.
import { createInterface } from "node:readline";

const write = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const said = (text: string) => ({ content: [{ type: "text", text }] });
const TOOLS = ["echo", "environment", "line", "count", "hang", "crash"];

console.log("A banner that is not JSON");
console.error(`Starting with ${process.env.SERVICE_TOKEN ?? "no token"}`);

createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const reply = (result: object) => write({ id, result });
  if (method === "notifications/cancelled") console.error("A call was cancelled");
  if (id === undefined) return;
  if (method === "initialize") {
    const serverInfo = { name: "fixture", version: "1" };
    return reply({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
  }
  if (method === "tools/list")
    return reply({ tools: TOOLS.map((name) => ({ name, inputSchema: { type: "object" } })) });
  if (method !== "tools/call") return reply({});

  const { name, arguments: input, _meta } = params;
  if (name === "echo" && !input.delay && !input.length) reply(said(input.text));
  if (name === "echo" && input.delay) setTimeout(reply, input.delay, said(input.text));
  if (name === "environment") reply(said(JSON.stringify({ ...process.env, pid: process.pid })));
  if (name === "line") reply({ ...said(line), structuredContent: { big: JSON.rawJSON("9007199254740993") } });
  if (name === "hang") console.error("Hanging");
  if (name === "echo" && input.length) reply(said("a".repeat(input.length)));
  if (name === "crash") process.exit(3);
  if (name === "count") {
    write({ method: "notifications/progress", params: { ..._meta, progress: 1, message: input.text } });
    setTimeout(reply, 200, said(input.text));
  }
});
