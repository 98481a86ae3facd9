import { expect, test, vi } from "vitest";
import { ok } from "../../support/clients/rest.ts";
import { rpcClient } from "../../support/clients/rpc.ts";
import { agentKey, withAgents } from "../../support/fleet.ts";
import { startModel } from "../../support/model.ts";
import { query } from "../../support/people.ts";
import { auditedCalls, newKey, newServer, newUser, newWorkspace, runCron } from "../../support/setup.ts";
import { asking, NAME_FORM } from "../../support/upstream/asking.ts";
import type { UpstreamOptions } from "../../support/upstream/start.ts";

async function guardedServer(options: UpstreamOptions = { tools: [{ name: "pay" }] }) {
  const team = await newWorkspace();
  const bank = await newServer(team, options, { name: "bank" });
  const member = await newUser(team, { grants: ["bank"] });
  await ok(team.post("/api/rules", { name: "four-eyes", effect: "ask", tools: ["bank"] }));
  const pay = async (args: object = { sum: 5 }, actor = member) => {
    const { result, text } = await rpcClient(actor).call("bank__pay", args);
    return result.isError ? JSON.parse(text) : text;
  };
  const answer = ({ approval_id }, response = "approve", actor = team) =>
    actor.post(`/api/operator-queue/${approval_id}/respond`, { response, response_text: "So be it." });
  return { team, bank, member, pay, answer };
}

const WAITS = { code: "approval_required" };

test("a held call gets a receipt, and runs once when it is made again after approval", async () => {
  const { team, bank, member, pay, answer } = await guardedServer();

  const receipt = await pay({ sum: 5, to: "Ann" });
  expect(receipt).toMatchObject({ ...WAITS, approval_url: expect.stringContaining(receipt.approval_id) });
  expect(await pay({ sum: 5, to: "Ann" })).toEqual(receipt);
  const own = await rpcClient(member).call("get_my_ask", { request_id: receipt.request_id });
  expect(JSON.parse(own.text)).toMatchObject({ type: "approval", status: "pending" });
  expect(bank.received("tools/call")).toEqual([]);

  await ok(answer(receipt));
  const retries = await Promise.all([1, 2, 3, 4].map(() => pay({ to: "Ann", sum: 5 })));

  expect(retries.filter((reply) => typeof reply === "string")).toEqual(['pay {"to":"Ann","sum":5}']);
  expect(bank.received("tools/call")).toHaveLength(1);
  expect((await ok(team.get("/api/operator-queue?status=pending"))).total).toBe(1);
  await auditedCalls(team, { server: "bank", outcome: "denied" }, 5);
});

test("a credential can have 50 calls waiting, and can repeat those", { timeout: 30_000 }, async () => {
  const { team, pay, answer } = await guardedServer();
  const [first] = await Promise.all(Array.from({ length: 50 }, (_, sum) => pay({ sum })));

  expect(await pay({ sum: 50 })).toMatchObject({ code: "rate_limited" });
  expect(await pay({ sum: 0 })).toEqual(first);
  expect(await pay({ sum: 50 }, team)).toMatchObject(WAITS);
  await ok(answer(first));
  expect(await pay({ sum: 50 })).toMatchObject(WAITS);
});

test("the approver sees every digit and every hidden character", async () => {
  const { team, pay } = await guardedServer();

  const receipt = await pay({ account: JSON.rawJSON("9007199254740993"), note: "a\u202eb\u{e0041}" });

  expect((await ok(team.get(`/api/operator-queue/${receipt.approval_id}`))).proposal).toEqual({
    server: "bank",
    tool: "pay",
    arguments_json: '{\n  "account": 9007199254740993,\n  "note": "a\\u202eb\\udb40\\udc41"\n}',
  });
  expect(await pay({ note: "x".repeat(300_000) })).toMatchObject({ code: "too_large" });
});

test("an approval serves neither other arguments nor another credential", async () => {
  const { bank, member, pay, answer } = await guardedServer();
  const account = (digits: string) => ({ account: JSON.rawJSON(digits) });
  await ok(answer(await pay(account("9007199254740993"))));

  expect(await pay(account("9007199254740992"))).toMatchObject(WAITS);
  expect(await pay(account("9007199254740993"), await newKey(member))).toMatchObject(WAITS);
  expect(bank.received("tools/call")).toEqual([]);
  expect(await pay(account("9007199254740993"))).toMatch(/^pay/);
});

test("only an admin answers, and not with the credential that made the call", async () => {
  const { team, member, pay, answer } = await guardedServer();
  const boss = await newUser(team, { role: "admin" });
  const [ofMember, ofBoss] = [await pay(), await pay({}, boss)];

  expect((await answer(ofMember, "approve", await newKey(member))).status).toBe(403);
  expect((await answer(ofBoss, "approve", boss)).body.reason).toContain("credential that made it");
  expect((await answer(ofBoss, "approve", await newKey(boss))).status).toBe(200);
});

test("a refusal reaches the caller and the audit, and raises no new request", async () => {
  const { team, pay, answer } = await guardedServer();
  const receipt = await pay();

  await ok(answer(receipt, "reject"));

  expect((await pay()).reason).toMatch(/refused this call\. So be it\.$/);
  expect((await ok(team.get("/api/operator-queue"))).total).toBe(1);
  expect((await team.get("/api/admin/audit")).text).toContain(
    JSON.stringify({ item_id: receipt.approval_id, response: "reject" }),
  );
});

test("a request that nobody answers expires into the audit, and an approval that nobody uses lapses", async () => {
  const { team, bank, pay, answer } = await guardedServer();
  const [unanswered, unused] = [await pay({ sum: 1 }), await pay({ sum: 2 })];
  await ok(answer(unused));

  await query("update operator_items set expires_at = 1, due_at = 1 where id = ?", unanswered.approval_id);
  await query("update operator_items set responded_at = 1 where id = ?", unused.approval_id);
  await runCron();

  await vi.waitFor(
    async () => expect((await team.get("/api/admin/audit")).text).toContain("operator_item.expired"),
    10_000,
  );
  expect((await answer(unanswered)).status).toBe(409);
  const again = [await pay({ sum: 1 }), await pay({ sum: 2 })];
  expect(again).toMatchObject([WAITS, WAITS]);
  expect(new Set([unanswered, unused, ...again].map(({ approval_id }) => approval_id)).size).toBe(4);
  expect(bank.received("tools/call")).toEqual([]);
});

test("waiting uses up no limit, and a limit uses up no approval", async () => {
  const { team, pay, answer } = await guardedServer();
  await ok(team.post("/api/limits", { name: "once", tools: ["bank"], window: "hour", max_calls: 1 }));
  await ok(answer(await pay({ sum: 1 })));
  await ok(answer(await pay({ sum: 2 })));

  expect(await pay({ sum: 1 })).toMatch(/^pay/);
  expect(await pay({ sum: 2 })).toMatchObject({ code: "rate_limited" });
  await ok(team.delete("/api/limits/once"));
  expect(await pay({ sum: 2 })).toMatch(/^pay/);
});

test("a deny rule that comes after an approval still stops the call", async () => {
  const { team, pay, answer } = await guardedServer();
  await ok(answer(await pay()));

  await ok(team.post("/api/rules", { name: "frozen", effect: "deny", tools: ["bank"] }));

  expect((await pay()).reason).toContain('"frozen"');
});

test("one approval carries a call through its rounds of input, each of them once", async () => {
  const { member, answer } = await guardedServer(asking("modern"));
  const client = rpcClient(member, { generation: "2026-07-28", capabilities: { elicitation: {} } });
  const round = (more = {}) =>
    client.request("tools/call", { name: "bank__ask", arguments: { questions: [NAME_FORM] }, ...more });
  await ok(answer(JSON.parse((await round()).text)));

  const { requestState } = (await round()).result;
  const second = { requestState, inputResponses: { next: { action: "accept", content: { name: "Ann" } } } };

  expect((await round()).text).toContain("approval_required");
  expect((await round(second)).text).toContain("Ann");
  expect((await round(second)).text).toContain("approval_required");
});

test("a call that is held over REST can be made again over MCP", async () => {
  const { team, member, answer } = await guardedServer();
  await ok(team.put("/api/rules/notices", { effect: "ask", tools: ["patchbay@send_notification"] }));
  const notice = { notification_type: "info", title: "Hello" };

  const held = await member.post("/api/notifications", notice);
  await ok(answer(held.body));

  expect(held).toMatchObject({ status: 403, body: WAITS });
  expect((await rpcClient(member).call("send_notification", notice)).text).toContain("notification_id");
});

test("an agent is woken by the approval and makes its call, which its owner could not approve", async () => {
  const { team, bank, member, answer } = await guardedServer();
  const model = await startModel(({ results }) => results[0] ?? [{ call: "bank__pay", with: { sum: 5 } }]);
  await ok(team.post("/api/agents", { name: "payer", runtime: model.runtime, grants: ["bank"] }));
  await query(
    "update agents set owner_id = ?1 where workspace_id = (select workspace_id from users where id = ?1)",
    member.id,
  );

  const chat = await rpcClient(member).call("chat_with_agent", { agent_name: "payer", message: "Pay" });
  const receipt = JSON.parse(JSON.parse(chat.text).response);
  expect((await answer(receipt, "approve", member)).body.reason).toContain("Only an admin");
  await ok(answer(receipt));

  await vi.waitFor(() => expect(model.prompts.at(-1).results).toEqual(['pay {"sum":5}']), 15_000);
  expect(bank.received("tools/call")).toHaveLength(1);
});

test("exact arguments are kept only while the call can still be made", async () => {
  const { team, pay, answer } = await guardedServer();
  const argsOf = (sum: number) => ({ sum, password: "hunter2" });
  const receipts = await Promise.all([0, 1, 2, 3, 4].map((sum) => pay(argsOf(sum))));
  const [spent, refused, lapsed, approved] = receipts;
  for (const receipt of [spent, lapsed, approved]) await ok(answer(receipt));
  await ok(answer(refused, "reject"));

  await pay(argsOf(0));
  await query("update operator_items set responded_at = 1 where id = ?", lapsed.approval_id);
  await runCron();

  const items = await Promise.all(
    receipts.map((one) => ok(team.get(`/api/operator-queue/${one.approval_id}`))),
  );
  expect(items.map(({ proposal }) => JSON.parse(proposal.arguments_json))).toEqual(
    ["[redacted]", "[redacted]", "[redacted]", "hunter2", "hunter2"].map((password, sum) => ({
      sum,
      password,
    })),
  );
});

test("a secret that a built-in tool takes is not put before the approver", async () => {
  const { team } = await guardedServer();
  await ok(team.put("/api/rules/tokens", { effect: "ask", tools: ["patchbay@register_subscription"] }));

  const held = await team.post("/api/subscriptions", { name: "Team", token: "sk-ant-oat01-hunter2" });

  const { proposal } = await ok(team.get(`/api/operator-queue/${held.body.approval_id}`));
  expect(JSON.parse(proposal.arguments_json)).toEqual({ name: "Team", token: "[redacted]" });
});

test("an agent does not see the held calls of one that it may call", async () => {
  const { team, pay } = await guardedServer();
  await withAgents(team, ["boss"]);
  await ok(team.post("/api/agents", { name: "payer", grants: ["bank"] }));
  await ok(team.post("/api/agents/boss/permissions/payer"));
  const [boss, payer] = await Promise.all([agentKey(team, "boss"), agentKey(team, "payer")]);

  const path = `/api/operator-queue/${(await pay({ sum: 5 }, payer)).approval_id}`;

  expect((await payer.get(path)).status).toBe(200);
  expect((await boss.get(path)).status).toBe(404);
});
