import { env } from "cloudflare:workers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LEASE_MS } from "../../../core/calls/leases.ts";
import { Database } from "../../../durable-objects/database.ts";
import { setDefaultModel } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { newKey, newServer, newWorkspace } from "../../support/setup.ts";

/** Shows `observe` the SQL of each round trip to either back end, before it runs. Throwing fails the trip. */
function watchDatabase(observe) {
  const [holder, method] = env.LIBSQL_URL ? [globalThis, "fetch"] : [Database.prototype, "exec"];
  const original = holder[method];
  const spy = vi.spyOn(holder, method).mockImplementation(async function (...args) {
    const [sent] = args;
    if (Array.isArray(sent)) await observe(JSON.stringify(sent));
    else if (sent.url?.startsWith(env.LIBSQL_URL)) await observe(await sent.clone().text());
    return original.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
  return spy;
}

async function warmCaller() {
  const team = await newWorkspace();
  const docs = await newServer(team, { kind: "modern" }, { name: "docs" });
  const client = rpcClient(await newKey(team, { grants: ["docs@echo"] }));
  const call = () => client.call("docs__echo", { text: "hi" });
  await call();
  return { team, docs, call };
}

test("a call under a lease waits for no database", async () => {
  const { call } = await warmCaller();
  // With the clock held, the lease cannot run out on a slow machine.
  vi.setSystemTime(Date.now());
  onTestFinished(() => vi.useRealTimers());
  await call();
  let answered = false;
  watchDatabase(async () => {
    while (!answered) await scheduler.wait(20);
  });

  const reply = await call().finally(() => {
    answered = true;
  });

  expect(reply.text).toBe("hi");
});

test("with no lease and no database a call gets a 503, and works again when the database does", async () => {
  const { docs, call } = await warmCaller();
  await scheduler.wait(LEASE_MS);
  const outage = watchDatabase((sql) => {
    if (sql.includes("access_version")) throw new Error("The database is down");
  });

  const refused = await call();
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(docs.received("tools/call")).toHaveLength(1);

  outage.mockRestore();
  expect((await call()).text).toBe("hi");
});

test("a sync writes only what changed, and outdates no isolate if nothing did", async () => {
  const { team, docs } = await warmCaller();
  const trips = [];
  watchDatabase((sql) => trips.push(sql));
  const writes = () =>
    trips.splice(0).filter((sql) => /(into|update|delete from) \\"(entries|workspaces)/.test(sql));

  docs.tools.reverse();
  await ok(team.post("/api/servers/docs/sync"));
  expect(writes()).toEqual([]);

  docs.tools.push({ name: "newcomer" });
  await ok(team.post("/api/servers/docs/sync"));
  const [batch] = writes();
  expect(batch).toContain("newcomer");
  expect(batch).not.toContain("Says the text back");
});

describe.concurrent("many changes that take access away wait for the leases once", () => {
  const names = Array.from({ length: 40 }, (_, index) => `agent-${index}`);
  const agents = (grants: string[]) => names.map((name) => ({ name, grants }));
  const members = (grants: string[]) =>
    Object.fromEntries(names.slice(0, 7).map((name) => [name, { template: "local:triage", grants }]));

  test.for([
    ["/api/configuration/apply", (grants) => JSON.stringify({ agents: agents(grants) })],
    [
      "/api/systems/deploy",
      (grants) => ({ manifest: JSON.stringify({ name: "desk", agents: members(grants) }) }),
    ],
  ])("%s", async ([path, granting], { expect }) => {
    const team = await newWorkspace();
    await setDefaultModel(team);
    await ok(team.post(path, granting(["board@write"])));

    const start = Date.now();
    await ok(team.post(path, granting(["board@read"])));

    expect(Date.now() - start).toBeGreaterThanOrEqual(LEASE_MS);
    expect(Date.now() - start, "one by one, it takes seven").toBeLessThan(6 * LEASE_MS);
  });
});
