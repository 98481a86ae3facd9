import { describe, expect, test } from "vitest";
import { useTool } from "../../support/agents.ts";
import { report } from "../../support/canvas.ts";
import { ok } from "../../support/clients/rest.ts";
import { actingAgent, query } from "../../support/clock.ts";
import { newUser, newWorkspace, runCron } from "../../support/setup.ts";

const HOUR = 3_600_000;

async function reporter() {
  const team = await newWorkspace();
  const agent = await actingAgent(team, "reporter");
  const publish = (title: string, more?: object) => useTool(agent.self, "report", report(title, more));
  return { team, agent, publish };
}

const titles = async (reader, input?: object) =>
  (await useTool(reader, "list_reports", input)).reports.map(({ title }) => title).sort();

const age = (id: string, hours: number) =>
  query("update reports set created_at = ? where id = ? returning blob_id", Date.now() - hours * HOUR, id);

describe.concurrent("a report", () => {
  test("is published by an agent, listed without its payload and read with it", async () => {
    const { team, publish } = await reporter();
    const details = { display_hint: "markdown", schema_version: 2, period_start: "2027-01-01" };

    const published = await publish("Week 1", details);

    expect(published).toMatchObject({ success: true, agent_name: "reporter", addressed_to: null });
    const { payload, ...summary } = await useTool(team, "get_report", { report_id: published.report_id });
    expect({ payload, ...summary }).toMatchObject(report("Week 1", details));
    expect(await useTool(team, "list_reports")).toEqual({ count: 1, next_cursor: null, reports: [summary] });
    expect(await useTool(team, "report", report("Mine"))).toMatchObject({ error: "Access denied" });
    expect((await publish("x", { report_type: "Sales Weekly" })).error).toContain("report_type");
    expect((await publish("Odd", { display_hint: "kpi" })).warning).toContain("shown as JSON");
  });

  test("is found by type, age and text, before the limit is applied", async () => {
    const { team, publish } = await reporter();
    await age((await publish("Old 100%", { report_type: "ops.incident" })).report_id, 200);
    await age((await publish("Middle")).report_id, 2);
    await publish("New");

    expect(await titles(team)).toEqual(["Middle", "New"]);
    expect(await titles(team, { hours: 1 })).toEqual(["New"]);
    expect(await titles(team, { limit: 1, offset: 1 })).toEqual(["Middle"]);
    for (const filter of [{ report_type: "ops.incident" }, { search: "INCID" }, { search: "%" }])
      expect(await titles(team, { ...filter, hours: 0, limit: 1 })).toEqual(["Old 100%"]);
    expect(await titles(team, { search: "All about" })).toEqual([]);
    expect((await ok(team.get("/api/reports?hours=720&agent_name=reporter"))).count).toBe(3);
  });

  test("is seen by operators, its addressee and permitted agents, which are not told the addressee", async () => {
    const { team, agent, publish } = await reporter();
    const [addressee, bystander, peer] = await Promise.all([
      newUser(team),
      newUser(team),
      actingAgent(team, "peer"),
    ]);
    expect((await publish("x", { audience_email: addressee.email })).error).toContain("not shared with");
    for (const { email } of [addressee, bystander]) await ok(team.post(`${agent.path}/share`, { email }));
    const { report_id } = await publish("Personal", { audience_email: addressee.email.toUpperCase() });
    await publish("Internal");

    expect(await titles(addressee)).toEqual(["Personal"]);
    for (const reader of [bystander, peer.self, await newWorkspace()]) {
      expect(await titles(reader)).toEqual([]);
      expect(await useTool(reader, "get_report", { report_id })).toMatchObject({ error: "Report not found" });
    }
    await ok(team.put(`${peer.path}/permissions`, { permitted_agents: ["reporter"] }));
    expect(await titles(peer.self)).toEqual(["Internal", "Personal"]);
    expect(await useTool(team, "get_report", { report_id })).toMatchObject({ addressed_to: addressee.email });
    for (const { self } of [agent, peer])
      expect(await useTool(self, "get_report", { report_id })).not.toHaveProperty("addressed_to");
  });

  test("holds 5 MB and no more", async () => {
    const { agent } = await reporter();
    const sized = (bytes: number) => report("Large", { payload: { a: "x".repeat(bytes - 8) } });

    const { report_id } = await ok(agent.self.post("/api/reports", sized(5 * 2 ** 20)));

    expect((await ok(agent.self.get(`/api/reports/${report_id}`))).payload.a).toHaveLength(5 * 2 ** 20 - 8);
    expect((await agent.self.post("/api/reports", sized(5 * 2 ** 20 + 1))).status).toBe(413);
  });

  test("is one of at most 30 a minute", async () => {
    const { publish } = await reporter();

    const results = await Promise.all(Array.from({ length: 31 }, () => publish("Again")));

    expect(results.flatMap(({ code }) => code ?? [])).toEqual(["rate_limited"]);
  });
});

test("a report goes with its payload after 90 days", async () => {
  const { team, publish } = await reporter();
  await age((await publish("Kept")).report_id, 89 * 24);
  const [[blob]] = await age((await publish("Gone")).report_id, 91 * 24);

  await runCron();

  expect(await titles(team, { hours: 0 })).toEqual(["Kept"]);
  expect(await query("select 1 from blobs where id = ?", blob)).toEqual([]);
});
