import { describe, expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { agentKey } from "../support/fleet.ts";
import { auditedCalls, newKey, newServer } from "../support/make.ts";
import { STORAGES, startPatchbay } from "./support/patchbay.ts";

/** Two isolates in front of an upstream whose one tool answers with the session that the call came in. */
async function twoIsolates(storage) {
  const patchbay = await startPatchbay({ storage, isolates: 2 });
  const tools = [{ name: "session", run: (_args, { sessionId }) => sessionId }];
  const upstream = await newServer(patchbay.admin, { kind: "sessions", tools });
  const call = (actor) => rpcClient(actor).call(`${upstream.name}__session`);
  return {
    ...patchbay,
    upstream,
    call,
    callEach: (actor) => Promise.all(patchbay.each(actor).map(call)),
    grantedKey: () => newKey(patchbay.admin, { grants: [upstream.name] }),
  };
}

const sessionsOf = (replies) => [...new Set(replies.map(({ text }) => text))];
const SESSION_ID = expect.stringMatching(/^[0-9a-f-]{36}$/);

describe.for(STORAGES)("on %s storage", (storage) => {
  test("a server that was just registered can be called at once through either isolate", async () => {
    const { admin, each, callEach } = await twoIsolates(storage);
    await callEach(admin);
    const { name } = await newServer(admin);

    for (const isolate of each(admin)) {
      expect((await rpcClient(isolate).call(`${name}__echo`, { text: "new" })).text).toBe("new");
    }
  });

  test("once a file or a deployment has taken a grant away, neither isolate lets a call through", async () => {
    const { admin, upstream, callEach } = await twoIsolates(storage);
    const runtime = { provider: "openai-compatible", base_url: upstream.url, model: "any" };
    const member = (grants) => ({ template: "local:triage", runtime, grants });
    const deploy = (grants) =>
      ok(
        admin.post("/api/systems/deploy", {
          manifest: JSON.stringify({ name: "desk", agents: { one: member(grants) } }),
        }),
      );
    const apply = (grants) =>
      ok(
        admin.post(
          "/api/configuration/apply",
          JSON.stringify({ agents: [{ name: "desk-one", runtime, grants }] }),
        ),
      );
    await deploy([]);
    const agent = await agentKey(admin, "desk-one");

    for (const grant of [deploy, apply]) {
      await grant([upstream.name]);
      expect(sessionsOf(await callEach(agent))).toEqual([SESSION_ID]);
      await grant([]);
      const before = upstream.received("tools/call").length;
      await callEach(agent);
      expect(upstream.received("tools/call")).toHaveLength(before);
    }
  });

  test("a caller has one upstream session across isolates, and shares it with nobody", async () => {
    const { callEach, grantedKey } = await twoIsolates(storage);
    const [one, other] = [await grantedKey(), await grantedKey()];

    const racing = await Promise.all([callEach(one), callEach(one), callEach(one)]);
    const sessions = sessionsOf(racing.flat());

    expect(sessions).toEqual([SESSION_ID]);
    expect(sessionsOf([...racing.flat(), ...(await callEach(other))])).toEqual([sessions[0], SESSION_ID]);
  });

  test("when the upstream forgets a session, both isolates move to the same new one", async () => {
    const { upstream, callEach, grantedKey } = await twoIsolates(storage);
    const key = await grantedKey();
    const before = sessionsOf(await callEach(key));

    upstream.restart();
    const after = sessionsOf(await callEach(key));

    expect(after).toEqual([SESSION_ID]);
    expect(after).not.toEqual(before);
  });

  test("each call is audited once, whichever isolate served it", async () => {
    const { admin, upstream, call } = await twoIsolates(storage);
    await Promise.all(Array.from({ length: 30 }, () => call(admin)));
    await auditedCalls(admin, { server: upstream.name }, 30);
  });
});
