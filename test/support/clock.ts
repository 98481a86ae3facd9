import { env } from "cloudflare:workers";
import { openPlatform } from "../../workers/platform.ts";
import { newAgent, until } from "./agents.ts";
import { type Actor, ok, restClient } from "./clients/rest.ts";

const platform = () => openPlatform(env, { waitUntil() {} });

/** Runs SQL on the main store: the way to move a row's time, since workerd's alarms follow the real clock. */
export async function query(sql: string, ...params: (string | number)[]) {
  return (await platform().main([{ sql, params }]))[0];
}

/** Makes a row due `ago` milliseconds ago, and has its workspace's clock look. */
export async function makeDue(table: string, id: string, ago = 0) {
  const [[workspace]] = await query(
    `update ${table} set due_at = ? where id = ? returning workspace_id`,
    Date.now() - ago,
    id,
  );
  await platform().clock(workspace).wake(workspace);
}

/** A `newAgent`, with `self` to act as it. */
export async function actingAgent(team: Actor, name: string, script?: Parameters<typeof newAgent>[1]) {
  const agent = await newAgent(team, script, { name });
  const { api_key } = await ok(team.post(`${agent.path}/key/regenerate`));
  const runs = async () =>
    (await ok(team.get(`${agent.path}/schedule-executions?limit=100`))).executions.reverse();
  return {
    ...agent,
    runs,
    self: restClient(api_key),
    autonomy: (enabled: boolean) => ok(team.put(`${agent.path}/autonomy`, { enabled })),
    /** Waits until all its executions, oldest first, match. */
    ran: (...expected: object[]) => until(runs, expected),
  };
}
