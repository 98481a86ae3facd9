import { ok } from "../../support/clients/actor.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { auditedCalls, newKey, newServer } from "../../support/make.ts";
import { startVendor } from "../../support/upstream/oauth.ts";
import type { UpstreamOptions } from "../../support/upstream/start.ts";
import { atEnd } from "../support/cleanup.ts";
import type { Patchbay } from "../support/patchbay.ts";

const reads = (name: string, description: string, rest = {}) => ({
  name,
  description,
  annotations: { readOnlyHint: true },
  ...rest,
});

export const trackerTools = () => [
  reads("search_issues", "Find issues by their text, newest first.", {
    inputSchema: {
      type: "object",
      properties: {
        query: { type: "string", description: "Words to look for." },
        limit: { type: "integer", default: 20 },
        state: { enum: ["open", "closed"] },
        labels: { type: "array", items: { type: "string" } },
      },
      required: ["query"],
    },
  }),
  reads("get_issue", "Read one issue with its comments."),
  { name: "create_issue", description: "Open an issue in a project." },
  {
    name: "close_issue",
    description: "Close an issue, with a reason.",
    run: () => ({ isError: true, content: [{ type: "text", text: "The issue is locked." }] }),
  },
];

/** A registered upstream that ends with the test, or with the file if a `beforeAll` starts it. */
export async function addServer(
  { admin }: Patchbay,
  fields: object,
  options: UpstreamOptions = { tools: trackerTools() },
) {
  const server = await newServer(admin, options, fields);
  atEnd(() => server.stop());
  return server;
}

/** An upstream behind OAuth, whose sign-in page has one link, which agrees as `account`. */
export async function startOAuthServer(account: string) {
  const vendor = await startVendor(
    {},
    { tools: [reads("whoami", "Say which account this is.", { run: () => "Signed in" })] },
  );
  atEnd(() => vendor.stop());
  vendor.script.authorize = () => {
    const back = vendor.consent(vendor.received("authorize").at(-1).url.href, account);
    return new Response(`<a href="${back}">Allow</a>`, { headers: { "content-type": "text/html" } });
  };
  return vendor;
}

/** A workspace in use: servers in several states, people, a group, keys and calls. */
export async function furnish(patchbay: Patchbay) {
  const { admin } = patchbay;
  await ok(
    admin.post("/api/credentials", {
      name: "tracker-token",
      type: "bearer",
      fields: { token: "tracker-secret" },
    }),
  );
  await addServer(patchbay, {
    name: "tracker",
    description: "Issues and projects",
    credential: "tracker-token",
  });
  await addServer(
    patchbay,
    { name: "docs", description: "The handbook" },
    { tools: [reads("search", "Search the handbook.")] },
  );
  await addServer(patchbay, { name: "billing", description: "Invoices" }, { accepts: () => false });
  const { url } = await startOAuthServer("own");
  await ok(admin.post("/api/servers", { name: "calendar", description: "Meetings", url, personal: "oauth" }));

  const group = await ok(
    admin.post("/api/groups", {
      name: "Support",
      description: "Answers customers",
      grants: ["docs", "tracker@read"],
    }),
  );
  const member = {
    email: "support@example.com",
    groups: ["Support"],
    grants: ["calendar", "tracker@create_issue"],
  };
  const person = await ok(admin.post("/api/invitations", member));
  const key = await newKey(admin, { name: "Triage script", user_id: person.id, grants: ["tracker@read"] });
  const client = rpcClient(await newKey(admin, { name: "Laptop" }));
  await client.call("tracker__search_issues", { query: "login fails", limit: 5 });
  await client.call("docs__search", { query: "refunds" });
  await client.call("tracker__close_issue", { id: 12 });
  await rpcClient(key).call("tracker__create_issue", {});
  const calls = await auditedCalls(admin, { server: "tracker" }, 3);
  return { group, person, failedCall: calls.find(({ outcome }) => outcome === "error") };
}
