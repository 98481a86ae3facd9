import { describe, expect, test } from "vitest";
import { ok } from "../support/clients/actor.ts";
import { rpcClient } from "../support/clients/rpc.ts";
import { newKey, newServer } from "../support/make.ts";
import { atEnd } from "./support/cleanup.ts";
import { STORAGES, startPatchbay } from "./support/patchbay.ts";

async function twoIsolates(storage) {
  const { admin, each } = await startPatchbay({ storage, isolates: 2 });
  const git = await newServer(admin, { tools: [{ name: "push" }] }, { name: "git" });
  atEnd(() => git.stop());
  const key = await newKey(admin, { grants: ["git"] });
  /** Makes the call so many times through each isolate, all at once. */
  const push = (args: object, times = 1) =>
    Promise.all(
      Array.from({ length: times }, () => each(key))
        .flat()
        .map(async (isolate) => (await rpcClient(isolate).call("git__push", args)).text),
    );
  return { admin, push, reached: () => git.received("tools/call").length };
}

describe.for(STORAGES)("on %s storage", (storage) => {
  // The bundle runs where `new Function` throws, which the tests inside workerd cannot show.
  test("once a deny rule has returned, its condition binds both isolates, however busy", async () => {
    const { admin, push, reached } = await twoIsolates(storage);
    const when = '!args.repo.matches("^acme/") || args.?tags.orValue([]).exists(tag, tag == caller.role)';
    await push({ repo: "other/site" });

    let saved = false;
    const saving = ok(admin.put("/api/rules/acme", { effect: "deny", tools: ["git"], when })).finally(() => {
      saved = true;
    });
    while (!saved) await push({ repo: "other/site" });
    await saving;
    const before = reached();

    for (const args of [{ repo: "other/site" }, { repo: "acme/site", tags: ["member"] }])
      for (const text of await push(args))
        expect(JSON.parse(text).reason).toBe('The rule "acme" denies this call.');
    expect(reached()).toBe(before);
    await push({ repo: "acme/site" });
    expect(reached()).toBe(before + 2);
  });

  test("a limit is exact across isolates, and an approval is spent once", async () => {
    const { admin, push, reached } = await twoIsolates(storage);
    await ok(admin.put("/api/limits/seven", { tools: ["git"], per: ["key"], window: "hour", max_calls: 7 }));

    const replies = await push({}, 20);

    expect(reached()).toBe(7);
    expect(replies.filter((text) => text.includes("retry_after_seconds"))).toHaveLength(33);

    await ok(admin.delete("/api/limits/seven"));
    await ok(admin.put("/api/rules/careful", { effect: "ask", tools: ["git"] }));
    const receipts = new Set((await push({}, 5)).map((text) => JSON.parse(text).approval_id));
    expect(receipts.size).toBe(1);
    await ok(admin.post(`/api/operator-queue/${[...receipts]}/respond`, { response: "approve" }));

    await push({}, 5);

    expect(reached()).toBe(8);
  });
});

test("once joining a group has returned, its rule binds both isolates", async () => {
  const { admin, push, reached } = await twoIsolates("embedded");
  const group = await ok(admin.post("/api/groups", { name: "Frozen" }));
  await ok(admin.put("/api/rules/frozen", { effect: "deny", tools: ["git"], callers: ["group:Frozen"] }));
  await push({});

  await ok(admin.put(`/api/groups/${group.id}/members/first-admin`));
  await push({});

  expect(reached()).toBe(2);
});
