import { expect, test } from "vitest";
import { admin, gatewayFetch, ORIGIN } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { useSettings } from "../../support/setup.ts";

const PAGE = "https://inspector.example.com";
const preflight = (path: string) =>
  gatewayFetch(path, {
    method: "OPTIONS",
    headers: {
      origin: PAGE,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    },
  });

test.for(["/mcp", "/mcp/some-team", "/mcp-proxy/docs"])(
  "%s challenges with metadata of its own",
  async (path) => {
    const { status, headers } = await gatewayFetch(`${path}?tools=search`, { method: "POST" });
    const metadata = `${ORIGIN}/.well-known/oauth-protected-resource${path}`;

    expect([status, headers.get("www-authenticate")]).toEqual([
      401,
      `Bearer resource_metadata="${metadata}"`,
    ]);
    expect(await (await gatewayFetch(metadata)).json()).toMatchObject({
      resource: ORIGIN + path,
      authorization_servers: [ORIGIN],
    });
  },
);

test("metadata is at the root too, names PUBLIC_URL, and is absent for what is no resource", async () => {
  const issuer = "https://mcp.example.com";
  useSettings({ PUBLIC_URL: issuer });
  const read = async (name: string) => (await gatewayFetch(`/.well-known/${name}`)).json();

  expect(await read("oauth-protected-resource")).toMatchObject({ resource: `${issuer}/mcp` });
  expect(await read("oauth-authorization-server")).toMatchObject({
    issuer,
    code_challenge_methods_supported: ["S256"],
  });
  expect(await read("oauth-protected-resource/keyless/mcp")).toMatchObject({ code: "not_found" });
});

test("any page may discover, register and get tokens, and none may read the consent page", async () => {
  for (const path of [
    "/.well-known/oauth-authorization-server",
    "/oauth/register",
    "/oauth/token",
    "/oauth/revoke",
  ])
    expect((await preflight(path)).headers.get("access-control-allow-origin")).toBe("*");
  const refused = await gatewayFetch("/oauth/token", { method: "POST", headers: { origin: PAGE } });
  expect([refused.status, refused.headers.get("access-control-allow-origin")]).toEqual([400, "*"]);
  expect((await preflight("/oauth/authorize")).headers.has("access-control-allow-origin")).toBe(false);
});

test("only an allowed page may call /mcp, and it can read the challenge", async () => {
  expect((await preflight("/mcp")).status).toBe(403);
  useSettings({ ALLOWED_ORIGINS: PAGE });

  expect((await preflight("/mcp")).headers.get("access-control-allow-headers")).toBe("authorization");
  for (const [actor, status] of [
    [admin, 200],
    [{ headers: {} }, 401],
  ]) {
    const reply = await rpcClient(actor, { headers: { origin: PAGE } }).request("ping");
    expect([reply.status, reply.headers.get("access-control-allow-origin")]).toEqual([status, PAGE]);
    expect(reply.headers.get("access-control-expose-headers")).toContain("www-authenticate");
  }
});
