// Changes of every kind in a random order, after each of which the totals are held against a plain count.
import { TaskState } from "@a2a-js/sdk";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { DAY } from "../../../schema/time.ts";
import { a2aClient, saying } from "../../support/a2a.ts";
import { newAgent, useTool } from "../../support/agents.ts";
import { ok } from "../../support/clients/rest.ts";
import { agentKey } from "../../support/fleet.ts";
import { query } from "../../support/people.ts";
import { newUser, newWorkspace, runCron, unique } from "../../support/setup.ts";

const MIDNIGHT = Math.floor(Date.now() / DAY) * DAY;
/** Times at and beside the start of a day, some of them past every retention. */
const TIMES = [0, 1, 2, 100].flatMap((days) => [-1, 0, 1].map((ms) => MIDNIGHT - days * DAY + ms));

const oneOf = <Item>(items: Item[], draw: number): Item => items[draw % items.length];
const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);

test("totals and pages equal the plain query's after any changes", { timeout: 120_000 }, async () => {
  const team = await newWorkspace();
  const [member, agent] = await Promise.all([newUser(team), newAgent(team)]);
  const askers = [team, member, await agentKey(team, agent.name)];
  const { config } = await useTool(team, "set_agent_a2a_exposure", { agent_name: agent.name, enabled: true });
  const client = await a2aClient(team, config.card_url, "1.0");
  const [[workspace]] = await query("select workspace_id from users where id = ?", member.id);
  const ours = `workspace_id = '${workspace}'`;
  const ids = async (table: string, where = "true", order = "id desc") =>
    (await query(`select id from ${table} where ${ours} and ${where} order by ${order}`)).flat();
  const update = async (table: string, draw: number, values: string) =>
    query(`update ${table} set ${values} where id = ?`, oneOf(await ids(table), draw) ?? "");
  const settle = async (draw: number, how: string, input?: object) =>
    team.post(`/api/operator-queue/${oneOf(await ids("operator_items"), draw)}/${how}`, input);

  // A name that was used before adds nothing.
  const ask = (a: number, b: number) =>
    ok(
      oneOf(askers, a).post("/api/operator-queue", {
        request_id: b % 5 ? unique("ask") : "again",
        title: "Go?",
        type: "question",
        priority: oneOf(["low", "high"], b),
      }),
    );
  const changes: ((a: number, b: number) => Promise<unknown>)[] = [
    ask,
    ask,
    (a) => settle(a, "respond", { response: "Yes" }),
    (a) => settle(a, "cancel"),
    (a) => update("operator_items", a, "status = 'expired', due_at = null"),
    (a, b) => update("operator_items", a, `created_at = ${oneOf(TIMES, b)}`),
    (a) => client.sendMessage(saying("Hi", { contextId: oneOf(["ours", "other"], a) })),
    (a, b) => update("executions", a, `created_at = ${oneOf(TIMES, b)}, completed_at = ${oneOf(TIMES, b)}`),
    (a) => update("executions", a, "status = 'failed'"),
  ];

  async function compareItems(a: number, b: number) {
    const [reader, visible] = a % 2 ? [team, "true"] : [member, `requester_id = '${member.id}'`];
    const [filter, where] = oneOf(
      [
        ["", "true"],
        ["status=pending", "status = 'pending'"],
        ...TIMES.map((time) => [`since=${new Date(time).toISOString()}`, `created_at >= ${time}`]),
      ],
      b,
    );
    const all = await ids("operator_items", `${visible} and ${where}`, "created_at desc, id desc");
    const offset = (a + b) % (all.length + 1);
    const { total, items } = await ok(reader.get(`/api/operator-queue?limit=3&offset=${offset}&${filter}`));
    expect([total, idsOf(items)], `${filter} ${offset}`).toEqual([all.length, all.slice(offset, offset + 3)]);
  }

  async function compareTasks(a: number, b: number) {
    const filters = [
      [{ contextId: "ours" }, "id in (select id from a2a_tasks where context_id = 'ours')"],
      [{ status: TaskState.TASK_STATE_FAILED }, "status = 'failed'"],
      [
        { statusTimestampAfter: new Date(oneOf(TIMES, b)).toISOString() },
        `completed_at >= ${oneOf(TIMES, b)}`,
      ],
    ].filter((_, bit) => (a >> bit) % 2);
    const where = ["trigger = 'a2a'", ...filters.map(([, condition]) => condition)].join(" and ");
    const all = await ids("executions", where);
    const request = Object.assign({ status: 0, pageSize: 5 }, ...filters.map(([filter]) => filter));
    const { totalSize, tasks } = await client.listTasks(request);
    expect([totalSize, idsOf(tasks)], where).toEqual([all.length, all.slice(0, 5)]);
  }

  const draw = fc.noBias(fc.nat(9999));
  const steps = await fc.sample(fc.tuple(draw, draw, draw), { seed: 20260728, numRuns: 120 });
  for (const [step, [which, a, b]] of steps.entries()) {
    await (step === 100 ? runCron() : oneOf(changes, which)(a, b));
    await compareItems(which, a);
    await compareTasks(b, which);
  }

  await ok(team.delete(agent.path));
  await query(`update agents set deleted_at = 1 where ${ours} and deleted_at is not null`);
  await runCron();
  expect(await ids("agents", "not system")).toEqual([]);
  await compareItems(1, 0);
  expect(await query(`select * from a2a_tallies where ${ours}`)).toEqual([]);
});
