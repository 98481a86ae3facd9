import { expect, test } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { chunked } from "../../support/http/replies.ts";
import { serve } from "../../support/http/serve.ts";
import { newCredential, newKey, newServer, newWorkspace, unique } from "../../support/setup.ts";

const kind = "http+sse";
const whoami = { name: "whoami", run: (_args, { sessionId }) => sessionId };

/** Registers a server under a path prefix that announces this address, and knows no other. */
async function announcing(address: string) {
  const { url, requests } = await serve(({ method }) =>
    method === "GET"
      ? chunked("text/event-stream", [`event: endpoint\ndata: ${address}\n\n`], "stay-open")
      : new Response("Not here", { status: 404 }),
  );
  const team = await newWorkspace();
  return {
    url,
    requests,
    server: await ok(team.post("/api/servers", { name: unique("up"), url: `${url}/prefix/sse` })),
  };
}

test("the transport is detected, and each caller keeps a session of its own", async () => {
  const team = await newWorkspace();
  const server = await newServer(team, { kind, tools: [whoami] });
  expect(server.registered).toMatchObject({ transport: "sse", health: "up", tool_count: 1 });
  const [one, other] = [
    rpcClient(await newKey(team)),
    rpcClient(await newKey(team), { generation: "2026-07-28" }),
  ];
  const sessionOf = async (client) => (await client.call(`${server.name}__whoami`)).text;

  const session = await sessionOf(one);

  expect(await sessionOf(one)).toBe(session);
  expect(await sessionOf(other)).not.toBe(session);
});

test("a credential in the query goes with every message, and is masked in answers", async () => {
  const team = await newWorkspace();
  const credential = await newCredential(team, { name: "key", value: "s3cret-value" }, "query");
  const accepts = ({ url }) => url.searchParams.get("key") === "s3cret-value";
  const server = await newServer(team, { kind, accepts }, { credential });
  const reply = await rpcClient(await newKey(team)).call(`${server.name}__echo`, { text: "s3cret-value" });
  expect(reply.text).toBe("[redacted]");
});

test("a dropped stream fails its pending call at once, and the next call gets a new session", async () => {
  const team = await newWorkspace();
  const server = await newServer(team, {
    kind,
    tools: [whoami, { name: "hang", run: () => new Promise(() => {}) }],
  });
  const client = rpcClient(await newKey(team));
  const pending = client.call(`${server.name}__hang`);
  await expect.poll(() => server.received("tools/call")).toHaveLength(1);
  const before = (await client.call(`${server.name}__whoami`)).text;

  await server.stop();
  expect((await pending).text).toMatch(/dropped the connection/);
  await server.start();

  const after = await client.call(`${server.name}__whoami`);
  expect(after.result.isError).toBeUndefined();
  expect(after.text).not.toBe(before);
  expect(server.received("tools/call")).toHaveLength(3);
});

test("an announced address that does not answer is named in the error", async () => {
  const { url, server } = await announcing("/messages?session=1");
  expect(server.health_reason).toContain(`HTTP 404 at ${url}/messages`);
});

test("a relative address is resolved against the stream's, with its query", async () => {
  const { url, requests } = await announcing("messages?session=1");
  expect(requests.at(-1).url.href).toBe(`${url}/prefix/messages?session=1`);
});

test("an address on another origin is not followed", async () => {
  const elsewhere = await serve(() => new Response(null, { status: 202 }));
  const { server } = await announcing(`${elsewhere.url}/messages`);
  expect(server.health_reason).toMatch(/another origin/);
  expect(elsewhere.requests).toEqual([]);
});
