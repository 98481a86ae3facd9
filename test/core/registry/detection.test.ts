import { describe, expect, test } from "vitest";
import { admin, ok } from "../../support/clients/rest.ts";
import { html, silence } from "../../support/http/replies.ts";
import { newServer, newWorkspace } from "../../support/setup.ts";
import { startUpstream } from "../../support/upstream/start.ts";

const always = (answer) => ({ script: { "*": answer } });
const challenge = (_message, { url }) =>
  new Response("", {
    status: 401,
    headers: {
      "www-authenticate": `Bearer resource_metadata="${url.origin}/.well-known/oauth-protected-resource"`,
    },
  });
const speaks = (generation) => ({ health: "up", transport: "streamable-http", generation });
const reports = (health, words) => ({ health, transport: null, message: expect.stringContaining(words) });

describe.concurrent("detection", () => {
  test.each([
    ["a 2025 server", {}, speaks("2025")],
    ["one with sessions", { kind: "sessions", reply: "sse" }, speaks("2025")],
    ["a 2026 server", { kind: "modern" }, speaks("2026")],
    ["a bare 401", { accepts: () => false }, reports("needs_credential", "needs a credential")],
    ["an OAuth challenge", always(challenge), reports("needs_oauth", "needs OAuth")],
    ["a firewall's page", always(() => html(403, "Blocked")), reports("blocked", "firewall")],
    ["a web site", always(() => html(200, "Welcome")), reports("down", "did not answer in MCP")],
    ["a server in trouble", always(() => new Response("Oops", { status: 500 })), reports("down", "500")],
    ["silence", always(silence), reports("down", "3000 ms")],
  ])("recognises %s", async (_what, options, expected) => {
    const { url } = await startUpstream(options);
    expect(await ok(admin.post("/api/servers/detect", { url }))).toMatchObject(expected);
  });

  test("ends the session that it opened", async () => {
    const upstream = await startUpstream({ kind: "sessions" });
    await ok(admin.post("/api/servers/detect", { url: upstream.url }));
    expect(upstream.requests.at(-1).method).toBe("DELETE");
  });

  test("a health check asks in MCP, and its reason is kept until the next", async () => {
    const team = await newWorkspace();
    const docs = await newServer(team, {}, { name: "docs" });

    docs.script["*"] = silence;
    await ok(team.post("/api/servers/docs/health"));
    expect(await ok(team.get("/api/servers/docs"))).toMatchObject({
      health: "down",
      health_reason: expect.stringContaining("3000 ms"),
      tool_count: 3,
    });

    docs.script = {};
    expect(await ok(team.post("/api/servers/docs/health"))).toMatchObject({
      health: "up",
      health_reason: null,
    });
    expect(docs.requests.filter(({ method }) => method !== "POST")).toEqual([]);
  });
});
