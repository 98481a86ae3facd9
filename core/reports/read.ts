import { and, eq, or, type SQL } from "drizzle-orm";
import { z } from "zod";
import { agents } from "../../schema/agents.ts";
import { DISPLAY_HINTS, reports } from "../../schema/reports.ts";
import type { Agent } from "../agents/agent.ts";
import { addressOf, ofAgentsThat, ofAnAdmin, usableBy } from "../agents/reach.ts";
import { readBlob } from "../blobs/store.ts";
import type { Context } from "../calls/context.ts";
import { jsonObject, timestamp, toTimestamp } from "../calls/fields.ts";
import { type Content, contentOf } from "../canvas/blocks.ts";
import { addressBehind, operatedFor } from "../executions/asker.ts";
import { AGENT_NAME } from "../executions/describe.ts";
import { Failure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { type Sought, type Strand, type Stretch, sift } from "../storage/sift.ts";

export const reportSummary = z.object({
  id: z.string(),
  agent_name: z.string(),
  report_type: z.string(),
  title: z.string(),
  display_hint: z.enum(DISPLAY_HINTS).nullable(),
  schema_version: z.int(),
  period_start: z.string().nullable(),
  period_end: z.string().nullable(),
  addressed_to: z.string().nullable().optional().describe("Not shown to agents"),
  created_at: timestamp,
});

export const reportView = reportSummary.extend({ payload: jsonObject });

export type ReportSummary = z.input<typeof reportSummary>;
export type Report = z.input<typeof reportView>;

/** The condition on `reports` for those of agents that the caller may use, and that are meant for them. */
export function readableBy({ caller, store }: Context): SQL | undefined {
  const { user, run } = caller;
  const ofAgents = (where: SQL | undefined) => ofAgentsThat(store, reports, where);
  const meantFor = (email: string | SQL, operated: SQL | undefined) =>
    or(ofAgents(operated), eq(reports.addressee, email));
  // An agent reads as its owner would, and in a run no more than whoever it works for.
  const patron = run?.askers[0];
  return and(
    ofAgents(usableBy(caller)),
    ofAnAdmin(caller) ? undefined : meantFor(addressOf(user.id), eq(agents.ownerId, user.id)),
    patron && meantFor(addressBehind(patron), operatedFor(patron)),
  );
}

/** Where those lie, for a caller who reads only some. */
export function readableStrands({ caller, store }: Context, agent?: Agent): Strand[] | undefined {
  if (ofAnAdmin(caller)) return undefined;
  const { id } = caller.user;
  const among = and(usableBy(caller), agent && eq(agents.id, agent.id));
  const addressed = and(eq(reports.addressee, addressOf(id)), ofAgentsThat(store, reports, among));
  return [
    { index: "reports_agent", where: ofAgentsThat(store, reports, and(among, eq(agents.ownerId, id))) },
    { index: "reports_addressee", where: addressed },
  ];
}

function selectReports({ store }: Context, where: SQL | undefined) {
  return store.pick({ id: reports.id, row: reports, agentName: AGENT_NAME }, reports, where);
}

function summaryOf(
  { caller }: Context,
  found: { row: typeof reports.$inferSelect; agentName: string },
): ReportSummary {
  const { row } = found;
  return {
    id: row.id,
    agent_name: found.agentName,
    report_type: row.type,
    title: row.title,
    display_hint: row.displayHint,
    schema_version: row.schemaVersion,
    period_start: row.periodStart,
    period_end: row.periodEnd,
    addressed_to: caller.agent ? undefined : row.addressee,
    created_at: toTimestamp(row.createdAt),
  };
}

/** Newest first. */
export async function findReports(
  context: Context,
  among: Sought,
  page: Stretch,
): Promise<{ reports: ReportSummary[]; next_cursor: string | null }> {
  const select = (where: SQL | undefined) => selectReports(context, where);
  const { rows, next_cursor } = await sift(
    context,
    { table: reports, key: reports.id, ...among, select },
    page,
  );
  return { reports: rows.map((one) => summaryOf(context, one)), next_cursor };
}

/** One that is not `readable` is not found, just as one that does not exist. */
export async function readReport(context: Context, id: string, readable: SQL | undefined): Promise<Report> {
  const found = await selectReports(context, and(eq(reports.id, id), readable)).get();
  if (!found) throw new Failure("not_found", "Report not found");
  const bytes = await readBlob(context, found.row.blobId);
  return { ...summaryOf(context, found), payload: JSON.parse(new TextDecoder().decode(bytes)) };
}

/** How a payload is drawn: as its hint says, or without one as the first kind that it fits, or else as JSON. */
export function contentOfReport(payload: JsonObject, hint: Report["display_hint"] | undefined): Content {
  for (const kind of hint ? [hint] : DISPLAY_HINTS) {
    const content = contentOf(kind, payload);
    if (content) return content;
  }
  return { kind: "json", payload };
}
