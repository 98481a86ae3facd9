import { evictDurableObject, listDurableObjectIds } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { eventsOf } from "../../../support/clients/events.ts";
import { ok } from "../../../support/clients/rest.ts";
import { GENERATIONS, rpcClient } from "../../../support/clients/rpc.ts";
import { newServer, newUser, newWorkspace } from "../../../support/setup.ts";

const URI = "notes://today";
const TOOLS_CHANGED = "notifications/tools/list_changed";
const UPDATED = "notifications/resources/updated";

/** A server whose tool `change` adds a tool, and says so and that two resources were updated. */
async function changing(team, kind) {
  const run = async (_args, { server }) => {
    upstream.tools.push({ name: `added-${upstream.tools.length}` });
    for (const uri of ["notes://other", URI])
      await (server ? server.sendResourceUpdated({ uri }) : upstream.announce.resourceUpdated(uri));
    await (server ? server.sendToolListChanged() : upstream.announce.toolsChanged());
    return "changed";
  };
  const results = {
    "resources/list": { resources: [{ uri: URI, name: "today" }] },
    "resources/templates/list": { resourceTemplates: [] },
  };
  const upstream = await newServer(team, {
    kind,
    tools: [{ name: "change", run }],
    capabilities: { resources: { subscribe: true } },
    extend(server) {
      if (kind !== "modern") server.fallbackRequestHandler = async ({ method }) => results[method] ?? {};
      else
        for (const [method, result] of Object.entries(results))
          server.setRequestHandler(method, () => result);
    },
  });
  return upstream;
}

async function listening(actor, generation, uris: string[] = []) {
  const client = rpcClient(actor, { generation });
  if (generation === "2026-07-28") {
    const notifications = { toolsListChanged: true, resourceSubscriptions: uris };
    const events = eventsOf(await client.send("subscriptions/listen", { notifications }));
    await events.first("notifications/subscriptions/acknowledged");
    return { client, events };
  }
  await client.initialize();
  for (const uri of uris) expect((await client.request("resources/subscribe", { uri })).result).toEqual({});
  const events = eventsOf(await client.openStream());
  // 2025 has no acknowledgement. By the second keep-alive the stream has long been set up.
  await expect.poll(() => events.comments.length).toBeGreaterThan(1);
  return { client, events };
}

describe.each(GENERATIONS)("a %s client's stream", (generation) => {
  test("tells of a new grant and not of another caller's, and ends with its key", async () => {
    const team = await newWorkspace();
    const server = await newServer(team);
    const [user, other] = [await newUser(team), await newUser(team)];
    const [mine, theirs] = await Promise.all([listening(user, generation), listening(other, generation)]);

    await ok(team.patch(`/api/users/${user.id}`, { grants: [server.name] }));
    await mine.events.first(TOOLS_CHANGED);
    expect(await mine.client.toolNames(server.name)).toHaveLength(3);

    await ok(team.post(`/api/mcp/keys/${other.keyId}/revoke`));
    await theirs.events.ended;
    expect(theirs.events.all(TOOLS_CHANGED)).toEqual([]);
  });

  test.each(["sessions", "http+sse", "modern"])(
    "tells of a %s server's new tool and of a subscribed resource",
    async (kind) => {
      const team = await newWorkspace();
      const server = await changing(team, kind);
      const { client, events } = await listening(await newUser(team, { grants: [server.name] }), generation, [
        URI,
      ]);

      await client.call(`${server.name}__change`);

      await events.first(TOOLS_CHANGED);
      expect(await client.toolNames(server.name)).toContain(`${server.name}__added-1`);
      expect(events.all(UPDATED).map(({ params }) => params.uri)).toEqual([URI]);
    },
  );
});

test.each(["sessions", "modern"])(
  "a 2025 client hears of a %s server's resource from subscribing until unsubscribing",
  async (kind) => {
    const team = await newWorkspace();
    const server = await changing(team, kind);
    const { client, events } = await listening(await newUser(team, { grants: [server.name] }), "2025-11-25");
    const change = async (count: number) => {
      await client.call(`${server.name}__change`);
      await expect.poll(() => events.all(TOOLS_CHANGED)).toHaveLength(count);
    };

    await client.request("resources/subscribe", { uri: URI });
    await change(1);
    await client.request("resources/unsubscribe", { uri: URI });
    await change(2);

    expect(events.all(UPDATED)).toHaveLength(1);
  },
);

test("a resource cannot be subscribed to under a grant of some tools", async () => {
  const team = await newWorkspace();
  const server = await changing(team, "sessions");
  const user = await newUser(team, { grants: [`${server.name}@change`] });
  const { events } = await listening(user, "2026-07-28", [URI]);
  expect(events.messages[0].params.notifications).toEqual({ toolsListChanged: true });
  const client = rpcClient(user);
  await client.initialize();
  expect((await client.request("resources/subscribe", { uri: URI })).error.message).toMatch(/not found/);
  expect(server.received("resources/subscribe")).toEqual([]);
});

test("an idle stream keeps no object awake, and still hears once they have all slept", async () => {
  const objects = async () => {
    const inEach = [env.SWITCHBOARD, env.UPSTREAM_SESSION].map(async (namespace) =>
      (await listDurableObjectIds(namespace)).map((id) => [String(id), namespace.get(id)]),
    );
    return new Map((await Promise.all(inEach)).flat());
  };
  const before = await objects();
  const team = await newWorkspace();
  const server = await changing(team, "sessions");
  const user = await newUser(team, { grants: [server.name] });
  const { client, events } = await listening(user, "2026-07-28", [URI]);
  const used = [...(await objects())].filter(([id]) => !before.has(id));
  expect(used).not.toEqual([]);

  // An eviction waits for the object's requests to end, and spares only its hibernating sockets.
  await Promise.all(used.map(([, stub]) => evictDurableObject(stub, { webSockets: "hibernate" })));

  await client.call(`${server.name}__change`);
  expect((await events.first(UPDATED)).params.uri).toBe(URI);
  await events.first(TOOLS_CHANGED);
});

test("a change that comes while a 2025 client's stream is down is told when it reconnects", async () => {
  const team = await newWorkspace();
  const server = await newServer(team);
  const user = await newUser(team);
  const { client, events } = await listening(user, "2025-11-25");
  await events.close();

  await ok(team.patch(`/api/users/${user.id}`, { grants: [server.name] }));

  expect(await eventsOf(await client.openStream()).first(TOOLS_CHANGED)).toMatchObject({ jsonrpc: "2.0" });
});
