import { Webhook } from "standardwebhooks";
import { describe, expect, test, vi } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { serve } from "../../support/http/serve.ts";
import { newKey, newServer, newUser, newWorkspace } from "../../support/setup.ts";
import { newVendor, oauthError } from "../../support/upstream/oauth.ts";

vi.setConfig({ testTimeout: 60_000 });

const SECRET_PATH = "/services/T0/B0/hush-hush";
const PATIENTLY = { timeout: 40_000, interval: 100 };

async function teamWithWebhook(fields = {}, answer = () => new Response("ok")) {
  const team = await newWorkspace();
  const receiver = await serve(answer);
  const { secret } = await ok(
    team.post("/api/webhooks", { name: "ops", url: receiver.url + SECRET_PATH, ...fields }),
  );
  const deliveries = async () => (await ok(team.get("/api/webhooks/ops/deliveries"))).deliveries;
  return {
    ...{ team, receiver, secret, deliveries },
    /** What was queued, oldest first. A change has queued its deliveries by the time it returns. */
    queued: async () => (await deliveries()).map(({ type }) => type).reverse(),
    async heard(count = 1) {
      await vi.waitFor(() => expect(receiver.requests).toHaveLength(count), PATIENTLY);
      return receiver.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers));
    },
  };
}

describe.concurrent("a webhook", () => {
  test("is signed so that the standard's own library accepts it, until its secret is replaced", async () => {
    const { team, receiver, secret, heard } = await teamWithWebhook();

    expect(await ok(team.post("/api/webhooks/ops/test"))).toMatchObject({
      status: "delivered",
      result: "HTTP 200",
    });
    expect(await heard()).toMatchObject([{ type: "test", workspace: team.name }]);

    const rotated = await ok(team.patch("/api/webhooks/ops", { rotate_secret: true }));
    await ok(team.post("/api/webhooks/ops/test"));
    const { body, headers, url } = receiver.requests[1];
    expect(url.pathname).toBe(SECRET_PATH);
    expect(() => new Webhook(secret).verify(body, headers)).toThrow();
    expect(new Webhook(rotated.secret).verify(body, headers).type).toBe("test");
  });

  test("never shows its URL or secret again, even if the receiver echoes them", async () => {
    const { team, secret } = await teamWithWebhook({}, () => new Response(SECRET_PATH, { status: 404 }));
    const replies = [await team.post("/api/webhooks/ops/test")];
    for (const path of ["webhooks", "webhooks/ops", "webhooks/ops/deliveries", "admin/audit"])
      replies.push(await team.get(`/api/${path}`));

    expect(replies[0].body).toMatchObject({ status: "failed", result: "HTTP 404", next_attempt_at: null });
    for (const { status, text } of replies)
      expect([status, text.includes("hush"), text.includes(secret)]).toEqual([200, false, false]);
  });

  test("may be pointed at a private address by an instance admin only, and is no member's business", async () => {
    const { team, receiver } = await teamWithWebhook();
    const [local, member] = [await newUser(team, { role: "admin" }), await newUser(team)];

    expect((await local.post("/api/webhooks", { name: "mine", url: receiver.url })).status).toBe(403);
    expect((await local.patch("/api/webhooks/ops", { url: receiver.url })).status).toBe(403);
    expect((await member.get("/api/webhooks")).status).toBe(403);
    expect((await (await newWorkspace()).get("/api/webhooks/ops")).status).toBe(404);
    expect((await team.post("/api/webhooks", { name: "ops", url: receiver.url })).status).toBe(409);
  });

  test("follows no redirect to another origin", async () => {
    const elsewhere = await serve(() => new Response("ok"));
    const { team } = await teamWithWebhook({}, () => Response.redirect(elsewhere.url, 307));

    expect(await ok(team.post("/api/webhooks/ops/test"))).toMatchObject({
      status: "failed",
      result: "HTTP 307",
    });
    expect(elsewhere.requests).toEqual([]);
  });

  test("tells of changed tools, whose names stay text in Slack", async () => {
    const { team, heard } = await teamWithWebhook();
    const docs = await newServer(team, {}, { name: "docs" });
    docs.tools.push({ name: "<!channel> & *co*" });
    await ok(team.post("/api/servers/docs/sync"));

    const text = 'The tools of "docs" changed: &lt;!channel&gt; &amp; *co* (added).';
    const [message] = await heard();
    expect(message).toMatchObject({
      ...{ type: "tools.changed", text, mrkdwn: false, url: "http://localhost:8080/servers/docs/changes" },
      data: { server: "docs", tools: [{ name: "<!channel> & *co*", kind: "added" }] },
    });
    expect(message.blocks[0].text).toMatchObject({ type: "plain_text", text });
  });

  test("tells of a change of health once, however many checks find it", async () => {
    const { team, queued, heard } = await teamWithWebhook();
    const docs = await newServer(team, {}, { name: "docs" });
    const check = () =>
      Promise.all(["sync", "health", "sync"].map((how) => ok(team.post(`/api/servers/docs/${how}`))));
    await check();
    docs.script["*"] = () => new Response("", { status: 500 });
    await check();
    await check();
    docs.script["*"] = undefined;
    await check();

    expect(await queued()).toEqual(["server.sick", "server.recovered"]);
    expect((await heard(2))[0].data).toMatchObject({ server: "docs", health: "down" });
  });

  test("tells of a call that waits for approval once, without its arguments", async () => {
    const { team, queued, heard } = await teamWithWebhook();
    await newServer(team, {}, { name: "docs" });
    await ok(team.post("/api/rules", { name: "ask-first", effect: "ask", tools: ["docs"] }));
    const client = rpcClient(await newKey(team, { grants: ["docs"] }));
    const call = () => client.call("docs__echo", { text: "confidential" });
    const [{ text }] = await Promise.all([call(), call()]);

    expect(await queued()).toEqual(["approval.requested"]);
    const [message] = await heard();
    expect(message.url).toBe(JSON.parse(text).approval_url);
    expect(JSON.stringify(message)).not.toContain("confidential");
  });

  test("tells of an ask for approval once, and not of a question", async () => {
    const { team, queued } = await teamWithWebhook();
    for (const type of ["approval", "approval", "question"]) {
      const ask = { request_id: type, type, title: "Deploy?", question: "May I?" };
      expect((await rpcClient(team).call("ask_operator", ask)).result.isError).toBeFalsy();
    }

    expect(await queued()).toEqual(["approval.requested"]);
  });

  test("tells once of an account that has stopped working", async () => {
    const { team, queued, heard } = await teamWithWebhook({ events: ["connection.expired"] });
    const vendor = await newVendor(team);
    await vendor.connect(team);
    vendor.script.token = () => oauthError("invalid_grant");
    vendor.access.clear();
    for (const _ of [1, 2]) await ok(team.post(`/api/servers/${vendor.name}/sync`));

    expect(await queued()).toEqual(["connection.expired"]);
    expect((await heard())[0].data).toEqual({ server: vendor.name, user: null });
  });

  test("is tried again under the same id until it is taken", async () => {
    const statuses = [503, 200];
    const { team, receiver, deliveries, heard } = await teamWithWebhook(
      {},
      () => new Response("", { status: statuses.shift() }),
    );
    await newServer(team, { accepts: () => false });

    await vi.waitFor(
      async () => expect(await deliveries()).toMatchObject([{ status: "pending", result: "HTTP 503" }]),
      PATIENTLY,
    );
    await vi.waitFor(
      async () => expect(await deliveries()).toMatchObject([{ status: "delivered", attempts: 2 }]),
      PATIENTLY,
    );
    const [first, second] = await heard(2);
    expect(second).toEqual(first);
    expect(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  });

  test("that is turned off ends its retries and hears no more", async () => {
    const { team, deliveries, heard } = await teamWithWebhook({}, () => Response.error());
    await newServer(team, { accepts: () => false });
    await heard();
    await ok(team.patch("/api/webhooks/ops", { enabled: false }));
    await newServer(team, { accepts: () => false });

    expect(await deliveries()).toMatchObject([{ status: "failed", next_attempt_at: null }]);
  });
});
