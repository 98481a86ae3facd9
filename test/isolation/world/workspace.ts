import { ok } from "../../support/clients/actor.ts";
import { oauthClient } from "../../support/clients/oauth.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { signInByCode, visitorOn } from "../../support/clients/visitor.ts";
import { skillText } from "../../support/git-host.ts";
import { newKey, newUser, register, unique } from "../../support/make.ts";
import { HOSTILE, secret, TEAMWIDE, TEXT } from "./marks.ts";

/** A person with a key, and a browser that is signed in. */
export async function personIn(team, { mailbox }, fields) {
  const person = await newUser(team, fields);
  const browser = visitorOn(team.gateway);
  await signInByCode(browser, person.email, mailbox.nextCode);
  return { ...person, browser };
}

async function plantCredentials(team) {
  const bearers = ["credential", "model", "figma", "github", "source", "fetched"];
  const credentials = [
    ...bearers.map((place) => [place, "bearer", { token: secret(place) }]),
    ["basic", "basic", { username: "someone", password: secret("basic") }],
    ["aws", "basic", { username: "someone", password: secret("aws") }],
    ["header", "header", { name: "X-Pass", value: secret("header") }],
    ["query", "query", { name: "k", value: secret("query") }],
  ];
  for (const [place, type, fields] of credentials)
    await ok(team.post("/api/credentials", { name: `victim-${place}`, type, fields }));
}

async function addServers(team, { upstream, broken, vendor }) {
  const { url } = upstream;
  const add = (name, fields) => register(team, { name: `victim-${name}`, url, description: TEXT, ...fields });
  const oauth = { client_id: "client", client_secret: secret("oauth-client") };
  await Promise.all([
    add("server", { credential: "victim-credential" }),
    add("personal", { personal: "token" }),
    add("oauth", { url: vendor.url, oauth }),
    add("down", { url: broken, credential: "victim-basic" }),
    ...["header", "query"].map((type) => add(type, { credential: `victim-${type}` })),
    ok(
      team.put("/api/native-servers/figma", { enabled: true, credential: "victim-figma", base_url: broken }),
    ),
    ok(
      team.put("/api/native-servers/github", {
        enabled: true,
        credential: "victim-github",
        base_url: broken,
      }),
    ),
    ok(team.put("/api/native-servers/cloud", { enabled: true })),
    ok(
      team.put("/api/native-servers/cloud/environments/victim-cloud", {
        ...{ provider: "aws", region: "eu-west-1", credential: "victim-aws", base_url: broken },
      }),
    ),
  ]);
}

/** One of everything that belongs to a workspace. `team` is the instance admin, acting in it. */
export async function furnishWorkspace(team, services) {
  const { broken, model, upstream, vendor } = services;
  const post = (path, input?) => ok(team.post(`/api${path}`, input));
  await plantCredentials(team);
  await addServers(team, services);
  // A server that is pinned from the start holds back all its tools.
  await ok(team.patch("/api/servers/victim-server", { pinned: true }));
  await ok(team.put("/api/settings/default-model", { ...model.runtime, credential: "victim-model" }));
  await ok(team.put("/api/settings/github-pat", { pat: secret("workspace-github") }));

  const grants = ["victim-server", "board@write", "sandbox", "browser", "github"];
  const [owner, keeper] = await Promise.all([
    personIn(team, services, { role: "owner", name: TEXT }),
    personIn(team, services, { grants: [...grants, "victim-personal"], name: TEXT }),
  ]);
  const user = await post("/users", { email: `${unique("victim")}@example.com`, name: TEXT });
  const group = await post("/groups", { name: TEXT, description: TEXT });
  await ok(team.put(`/api/groups/${group.id}/members/${user.id}`));
  const key = await newKey(keeper, { name: TEXT, description: TEXT });
  const client = await oauthClient(team.gateway, { client_name: TEXT });
  const connected = await client.connect(keeper.browser);
  await ok(keeper.put("/api/servers/victim-personal/token", { fields: { token: secret("personal") } }));

  const described = { description: TEXT, tools: ["victim-server@held"] };
  const [runner, webhook, { endpoint }] = await Promise.all([
    post("/runners", { name: "victim-runner" }),
    post("/webhooks", { name: "victim-webhook", url: `${broken}/hook/${secret("webhook")}` }),
    ok(
      team.put("/api/settings/a2a-endpoints", {
        ...{ name: "victim-endpoint", url: broken, credentials: secret("a2a") },
      }),
    ),
    post("/rules", { name: "victim-rule", effect: "ask", ...described }),
    post("/limits", { name: "victim-limit", window: "hour", max_calls: 1000, ...described }),
    post("/subscriptions", { name: "victim-subscription", token: `sk-ant-oat01-${secret("subscription")}` }),
    post("/skills/library", { content: skillText("library-skill", `${TEAMWIDE} ${HOSTILE}`) }),
    post("/skills/sources", {
      name: "teamwide-source",
      repository: "acme/skills",
      credential: "victim-source",
    }),
  ]);
  await post("/webhooks/victim-webhook/test");
  const signIn = async () => (await post("/servers/victim-oauth/connect")).authorization_url;
  await (await team.gateway.fetch(vendor.consent(await signIn()))).text();
  // A second sign-in is left half done.
  await signIn();

  const calls = ["server__echo", "server__held", "server__fail", "header__fail", "query__fail"];
  const caller = rpcClient(owner, { headers: { "user-agent": TEXT } });
  const replies = await Promise.all([
    ...calls.map((tool) => caller.call(`victim-${tool}`, { [TEXT]: TEXT })),
    rpcClient(keeper).call("victim-personal__fail"),
    caller.call(TEXT),
  ]);
  upstream.tools[1].description = `${TEXT} again`;
  await post("/servers/victim-server/sync");

  const pending = await team.get("/api/servers/victim-server/pending");
  const { clients } = await ok(keeper.get("/api/oauth/clients"));
  return {
    ...{ owner, keeper, grants, runnerToken: runner.token },
    relayed: replies.map(({ raw }) => raw),
    issued: [
      owner.key,
      keeper.key,
      key.key,
      connected.key,
      connected.refreshToken,
      runner.token,
      webhook.secret,
    ],
    objects: {
      versions: /"version":"([^"]+)"/.exec(pending.text)?.slice(1) ?? ["none"],
      user_id: user.id,
      group_id: group.id,
      key_id: key.id,
      endpoint_id: endpoint.id,
      endpoint: "victim-endpoint",
      subscription_name: "victim-subscription",
      skill_name: "library-skill",
      credential: "victim-credential",
      server: "victim-server",
      workspace: team.name,
      "clients/:id": clients[0].id,
      "credentials/:name": "victim-credential",
      "servers/:name": "victim-server",
      "runners/:name": "victim-runner",
      "rules/:name": "victim-rule",
      "limits/:name": "victim-limit",
      "webhooks/:name": "victim-webhook",
      "sources/:name": "teamwide-source",
      "native-servers/:name": "figma",
    },
  };
}
