import { and, eq, gte, sql } from "drizzle-orm";
import { z } from "zod";
import { DISPLAY_HINTS, reports } from "../../schema/reports.ts";
import { HOUR } from "../../schema/time.ts";
import { emailAddress } from "../access/users.ts";
import { callingAgent, usableAgentIfNamed } from "../agents/reach.ts";
import { putBlob } from "../blobs/store.ts";
import { MEGABYTE } from "../bounded.ts";
import { jsonObject, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { nextCursor, paging } from "../calls/paging.ts";
import { heading } from "../canvas/blocks.ts";
import { callingRun } from "../executions/accept.ts";
import { isVetted } from "../executions/guests.ts";
import { Failure, invalidField } from "../failure.ts";
import { bytesOf } from "../folders/folder.ts";
import { idPrefixAt, newId } from "../ids.ts";
import { withinLimit } from "../sign-in/throttle.ts";
import {
  contentOfReport,
  findReports,
  readableBy,
  readableStrands,
  readReport,
  reportSummary,
  reportView,
} from "./read.ts";

const MAX_PAYLOAD_MEGABYTES = 5;
const PACE = { times: 30, withinMs: 60_000 };

const reportType = z
  .string()
  .max(128)
  .regex(
    /^[a-z0-9_]+(\.[a-z0-9_]+)*$/,
    'Use lower-case snake_case segments joined by dots, as in "sales.weekly_summary"',
  );

const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true, local: true })], {
  error: "Give an ISO 8601 date or time",
});

const publishReport = operation({
  name: "report",
  description:
    "Publish a result as a record that is kept for 90 days. Your owner and the admins see it, and so does one person whom you address.",
  access: "member",
  group: "write",
  route: "POST /api/reports",
  creates: true,
  tool: true,
  takesFiles: true,
  input: z.object({
    report_type: reportType,
    title: heading.trim().min(1),
    payload: jsonObject.describe(
      "table: {columns, rows}. kpi: {tiles: [{label, value, unit}]}. markdown: {markdown}. timeline: {events: [{ts, label, detail}]}",
    ),
    display_hint: z.enum(DISPLAY_HINTS).optional(),
    schema_version: z.int().min(1).max(1000).default(1),
    period_start: moment.optional(),
    period_end: moment.optional(),
    audience_email: emailAddress.optional().describe("Someone whom you are shared with"),
    execution_id: z.string().optional().describe("Needed only with the agent's lasting key"),
    to: z
      .enum(["primary", "approver", "viewer", "operator"])
      .optional()
      .describe("Each of these means your owner and the admins"),
  }),
  output: z.object({
    success: z.literal(true),
    report_id: z.string(),
    agent_name: z.string(),
    report_type: z.string(),
    created_at: timestamp,
    addressed_to: z.string().nullable(),
    warning: z.string().optional(),
  }),
  target: callingAgent,
  async handler(context, input, agent) {
    const { platform, store } = context;
    const { report_type, payload, display_hint: hint, audience_email: addressee = null } = input;
    const bytes = bytesOf(JSON.stringify(payload));
    if (bytes.length > MAX_PAYLOAD_MEGABYTES * MEGABYTE)
      throw invalidField("payload", `Must be at most ${MAX_PAYLOAD_MEGABYTES} MB as JSON`, "too_large");
    if (addressee && !(await isVetted(store, agent.id, addressee)))
      throw invalidField("audience_email", `The agent '${agent.name}' is not shared with ${addressee}`);
    const run = await callingRun(context, input.execution_id);
    if (!(await withinLimit(platform, `reports of ${agent.id}`, PACE)))
      throw new Failure(
        "rate_limited",
        `An agent can publish ${PACE.times} reports a minute. Wait, or combine them.`,
      );

    const row = { id: `rp_${newId()}`, blobId: await putBlob(context, bytes), createdAt: Date.now() };
    await store.insert(reports, {
      ...row,
      agentId: agent.id,
      type: report_type,
      title: input.title,
      displayHint: hint,
      schemaVersion: input.schema_version,
      periodStart: input.period_start,
      periodEnd: input.period_end,
      addressee,
      executionId: run?.id,
    });
    const misfits = hint && contentOfReport(payload, hint).kind !== hint;
    return {
      success: true as const,
      report_id: row.id,
      agent_name: agent.name,
      report_type,
      created_at: toTimestamp(row.createdAt),
      addressed_to: addressee,
      warning: misfits
        ? `The payload does not have the shape of "${hint}", so it is shown as JSON.`
        : undefined,
    };
  },
});

export const listReports = operation({
  name: "list_reports",
  description: "List reports, newest first and without their payloads, until next_cursor is null.",
  access: "member",
  group: "read",
  route: "GET /api/reports",
  tool: true,
  input: z.object({
    agent_name: z.string().optional(),
    report_type: z.string().max(128).optional(),
    hours: z.literal([0, 1, 6, 24, 168, 720]).default(168).describe("How far back to look. 0 means all time"),
    search: z.string().max(200).optional().describe("Text in the title or the type"),
    limit: z.int().min(1).max(200).default(50),
    offset: z.int().min(0).default(0).describe("Counts only without a cursor"),
    cursor: paging.cursor,
  }),
  output: z.object({ count: z.int(), reports: z.array(reportSummary), next_cursor: nextCursor }),
  target: usableAgentIfNamed,
  async handler(context, { report_type, hours, search, ...page }, agent) {
    const since = Date.now() - hours * HOUR;
    const range = agent && eq(reports.agentId, agent.id);
    const strands = readableStrands(context, agent);
    const from = hours ? `rp_${idPrefixAt(since)}` : "";
    const filters = and(
      readableBy(context),
      report_type ? eq(reports.type, report_type) : undefined,
      hours ? gte(reports.createdAt, since) : undefined,
      search
        ? sql`instr(lower(${reports.title} || char(10) || ${reports.type}), lower(${search})) > 0`
        : undefined,
    );
    const found = await findReports(context, { range, strands, from, filters }, page);
    return { count: found.reports.length, ...found };
  },
});

export const getReport = operation({
  name: "get_report",
  description: "Read one report with its payload.",
  access: "member",
  group: "read",
  route: "GET /api/reports/:report_id",
  tool: true,
  input: z.object({ report_id: z.string() }),
  output: reportView,
  target: (context, { report_id }) => readReport(context, report_id, readableBy(context)),
  handler: async (_context, _input, report) => report,
});

export const reportOperations = [publishReport, listReports, getReport];
