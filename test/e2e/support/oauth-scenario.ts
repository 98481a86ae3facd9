// The "client" that the conformance suite runs: an admin who registers its server in Patchbay, connects it and calls a tool.
import { actorOn, ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";

const { PATCHBAY_URL: url, PATCHBAY_KEY: key, MCP_CONFORMANCE_CONTEXT = "{}" } = process.env;
const admin = actorOn({ url, fetch: (path, init) => fetch(new URL(path, url), init) }, key);
const name = `scenario-${crypto.randomUUID().slice(0, 8)}`;
const { client_id, client_secret } = JSON.parse(MCP_CONFORMANCE_CONTEXT);

const oauth = client_id && { client_id, client_secret };
await ok(admin.post("/api/servers", { name, url: process.argv.at(-1), oauth }));

// Patchbay never signs in again by itself. A person follows its advice to reconnect, but not for ever.
for (let attempt = 0; attempt < 2; attempt += 1) {
  const { authorization_url } = await ok(admin.post(`/api/servers/${name}/connect`));
  // The suite's authorization server agrees at once, and redirects to the callback.
  const page = await fetch(authorization_url);
  if (!page.ok) throw new Error(await page.text());
  const { tools, sync_error } = await ok(admin.get(`/api/servers/${name}`));
  const reply = tools[0] && (await rpcClient(admin).call(tools[0].published_name));
  if (reply?.result && !reply.result.isError) process.exit(0);
  console.error(reply?.raw ?? sync_error);
}
process.exit(1);
