import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { digest } from "../../../core/ids.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { useSettings } from "../../support/setup.ts";

test.each([
  ["usedAt", 29, 200],
  ["usedAt", 31, 404],
  ["openedAt", 239, 200],
  ["openedAt", 241, 404],
])("a session whose %s is %i minutes ago answers %i", async (moment, minutes, status) => {
  useSettings({ MCP_INLINE_AUTH_ENABLED: "true" });
  const client = rpcClient({ headers: {} }, { path: "/keyless/mcp" });
  const id = (await client.initialize()).headers.get("mcp-session-id");

  await runInDurableObject(env.LOGIN_SESSION.getByName(digest(id)), (_object, { storage: { kv } }) =>
    kv.put("state", { ...kv.get("state"), [moment]: Date.now() - minutes * 60_000 }),
  );

  expect((await client.request("ping")).status).toBe(status);
});
