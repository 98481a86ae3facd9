import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { html } from "../../support/http/replies.ts";
import { newCredential, newKey, newServer, newWorkspace } from "../../support/setup.ts";

test.each([
  ["a firewall's page", () => html(403, "Attention required"), /blocked by the upstream's firewall/],
  [
    "a Worker on the same zone",
    () => new Response("error code: 1042", { status: 404 }),
    /same zone.*global_fetch_strictly_public/,
  ],
])(
  "%s is reported as a block, not as a bad credential, to the caller and the admin",
  async (_what, block, reason) => {
    const team = await newWorkspace();
    const server = await newServer(
      team,
      {},
      { credential: await newCredential(team, { token: "good-token" }) },
    );
    server.script["*"] = block;

    expect((await rpcClient(await newKey(team)).call(`${server.name}__echo`)).text).toMatch(reason);

    await team.post(`/api/servers/${server.name}/sync`);
    const shown = await ok(team.get(`/api/servers/${server.name}`));
    expect(shown).toMatchObject({ health: "blocked", health_reason: expect.stringMatching(reason) });
  },
);
