import { describe, expect, test } from "vitest";
import { admin, gatewayFetch, ORIGIN, restClient } from "../support/clients/rest.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { useSettings } from "../support/setup.ts";

const DEPLOYED = { PATCHBAY_LOCAL: "", PUBLIC_URL: "https://mcp.example.com" };

/** How MCP and REST answer a good key. Only the Worker under test gets the request, whatever host it names. */
async function statuses(base, headers = {}) {
  const mcp = await rpcClient(admin, { path: `${base}/mcp`, headers }).request("ping");
  const rest = await restClient(admin.key, headers).get(`${base}/api/settings/mcp-url`);
  return [mcp.status, rest.status];
}

test.each([undefined, "Bearer", "Basic YTpi", "Bearer patchbay_mcp_unknown", `Bearer ${admin.key}x`])(
  "the Authorization header %j gets a 401 with a challenge",
  async (authorization) => {
    const headers = authorization ? { authorization } : {};
    for (const response of [
      await rpcClient({ headers }).send("ping"),
      await gatewayFetch("/api/servers", { headers }),
    ]) {
      expect([response.status, response.headers.get("www-authenticate")]).toEqual([
        401,
        expect.stringMatching(/^Bearer /),
      ]);
    }
  },
);

describe("on someone's machine", () => {
  test.each([
    [ORIGIN, 200],
    ["http://127.0.0.1:6274", 200],
    ["https://other.example", 403],
    ["http://localhost.other.example", 403],
    ["null", 403],
  ])("a page from %s gets %i", async (origin, status) => {
    expect(await statuses(ORIGIN, { origin })).toEqual([status, status]);
  });

  test("a host that is not loopback is refused, even as its own origin, until it is allowed", async () => {
    const origin = "http://rebound.example:8080";
    expect(await statuses(origin, { origin })).toEqual([403, 403]);

    useSettings({ ALLOWED_HOSTS: "one.example, Rebound.example" });
    expect(await statuses(origin, { origin })).toEqual([200, 200]);
  });
});

describe("a deployment", () => {
  test("serves its public address and the origins that it lists, and no others", async () => {
    useSettings({ ...DEPLOYED, ALLOWED_ORIGINS: "https://app.example.com/" });
    const base = DEPLOYED.PUBLIC_URL;

    expect(await statuses(base, { origin: "https://app.example.com" })).toEqual([200, 200]);
    expect(await statuses(base, { origin: "http://localhost:3000" })).toEqual([403, 403]);
    expect(await statuses("https://other.example")).toEqual([403, 403]);
  });

  test.each([{ PATCHBAY_ADMIN_KEY: "" }, { PATCHBAY_SECRET: "short" }])(
    "with %o serves only a message that says what to set",
    async (wrong) => {
      useSettings(wrong);
      for (const path of ["/", "/health", "/mcp", "/api/servers"]) {
        const { status, text } = await admin.get(path);
        expect([status, text]).toEqual([
          503,
          expect.stringContaining(`wrangler secret put ${Object.keys(wrong)}`),
        ]);
      }
    },
  );
});

test.each([
  ["OIDC_ONLY", "1", "true or false"],
  ["MCP_CHAT_TIMEOUT_MS", "60s", "a number of milliseconds"],
  ["PUBLIC_URL", "mcp.example.com", "an address"],
  ["LIBSQL_URL", "file:patchbay.db", "an address that starts with libsql://"],
])("%s=%s is refused by name, and not taken for the default", async (name, value, form) => {
  useSettings({ [name]: value });

  const { status, body } = await admin.get("/api/servers");

  expect([status, body.error]).toEqual([503, expect.stringContaining(`${name} must be ${form}`)]);
});
