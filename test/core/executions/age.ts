import { env } from "cloudflare:workers";
import { openPlatform } from "../../../workers/platform.ts";

/** Moves all that an agent has done into the past. The clock itself is shared with other tests. */
export async function age({ id }: { id: string }, ms: number) {
  const earlier = (table: string) =>
    `update ${table} set created_at = created_at - ?1, completed_at = completed_at - ?1 where agent_id = ?2`;
  const expiry =
    "update requests set expires_at = expires_at - ?1 where work_id in (select id from executions where agent_id = ?2)";
  const statements = [earlier("executions"), earlier("loops"), expiry].map((sql) => ({
    sql,
    params: [ms, id],
  }));
  await openPlatform(env, { waitUntil() {} }).main(statements);
}
