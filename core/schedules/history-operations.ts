import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { users } from "../../schema/access.ts";
import { EXECUTION_STATUSES, executions } from "../../schema/executions.ts";
import { BUSINESS_STATUSES, scheduleDeliveries, scheduleRuns } from "../../schema/schedules.ts";
import { runs, usableAgent } from "../agents/reach.ts";
import { timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging, readPage } from "../calls/paging.ts";
import { describeExecution, executionView, visibleHistory, visibleTo } from "../executions/describe.ts";
import { clamped } from "../executions/operations.ts";
import { sift } from "../storage/sift.ts";

const PREVIEW_LENGTH = 500;

const runView = executionView.extend({
  id: z.string(),
  status: z.enum([...EXECUTION_STATUSES, "pending_retry"]),
  attempt_number: z.int(),
  retry_of_execution_id: z.string().nullable(),
  retry_at: timestamp.nullable(),
  business_status: z.enum(BUSINESS_STATUSES).nullable(),
  validation_execution_id: z.string().nullable(),
});

export const getScheduleExecutions = operation({
  name: "get_schedule_executions",
  description:
    "List a schedule's runs, newest first, with retries and verdicts. Without an id, all of the agent's.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/schedule-executions",
  tool: true,
  input: z.object({
    agent_name: z.string(),
    schedule_id: z.string().optional(),
    limit: clamped(20, 100),
    cursor: paging.cursor,
  }),
  output: z.object({
    agent_name: z.string(),
    schedule_id: z.string().nullable(),
    execution_count: z.int(),
    executions: z.array(runView),
    next_cursor: nextCursor,
  }),
  target: usableAgent,
  async handler(context, { schedule_id = null, limit, cursor }, agent) {
    const { store, caller } = context;
    const ofSchedule = (id: string) => ({
      range: eq(executions.sourceId, id),
      filters: and(eq(executions.agentId, agent.id), visibleTo(caller, agent)),
    });
    const among = schedule_id ? ofSchedule(schedule_id) : visibleHistory(caller, agent);
    const select = (where: SQL | undefined) =>
      store
        .pick({ id: executions.id, execution: executions, run: scheduleRuns }, executions, where)
        .leftJoin(scheduleRuns, eq(scheduleRuns.id, executions.id));
    const history = { table: executions, key: executions.id, ...among, select };
    const { rows, next_cursor } = await sift(context, history, { limit, cursor });
    const described = rows.map(({ execution, run }) => {
      const retry_at = execution.status === "failed" ? toTimestamp(run?.dueAt) : null;
      return {
        id: execution.id,
        ...describeExecution(agent, execution, { length: PREVIEW_LENGTH }),
        ...(retry_at && { status: "pending_retry" as const }),
        attempt_number: run?.attempt ?? 1,
        retry_of_execution_id: run?.retryOf ?? null,
        retry_at,
        business_status: run?.businessStatus ?? null,
        validation_execution_id: run?.validationId ?? null,
      };
    });
    return {
      agent_name: agent.name,
      schedule_id,
      execution_count: rows.length,
      executions: described,
      next_cursor,
    };
  },
});

const listScheduleDeliveries = operation({
  name: "list_schedule_deliveries",
  description:
    "List the results that an agent's schedules addressed to you, newest first. Its owner sees all.",
  access: "member",
  group: "read",
  route: "GET /api/agents/:agent_name/schedule-deliveries",
  input: z.object({ agent_name: z.string(), limit: clamped(20, 100), cursor: paging.cursor }),
  output: z.object({
    deliveries: z.array(
      z.object({
        execution_id: z.string(),
        email: z.string(),
        schedule_name: z.string(),
        text: z.string(),
        created_at: timestamp,
      }),
    ),
    next_cursor: nextCursor,
  }),
  target: usableAgent,
  async handler({ store, caller }, { limit, cursor }, agent) {
    const { id, agentId, email } = scheduleDeliveries;
    const isOwn = eq(email, sql`(select ${users.email} from ${users} where ${users.id} = ${caller.user.id})`);
    const where = and(
      eq(agentId, agent.id),
      runs(caller, agent) ? undefined : isOwn,
      cursor ? lt(id, cursor) : undefined,
    );
    const query = store.select(scheduleDeliveries, where).orderBy(desc(id));
    const { rows, next_cursor } = await readPage(query, limit, (row) => row.id);
    const deliveries = rows.map((row) => ({
      execution_id: row.id,
      email: row.email,
      schedule_name: row.scheduleName,
      text: row.text,
      created_at: toTimestamp(row.createdAt),
    }));
    return { deliveries, next_cursor };
  },
});

export const scheduleHistoryOperations = [getScheduleExecutions, listScheduleDeliveries];
