import { z } from "zod";
import { callView, listCalls } from "../audit/call-operations.ts";
import { entryView, listAudit } from "../audit/log-operation.ts";
import { commit } from "../calls/commit.ts";
import { type Context, openContext } from "../calls/context.ts";
import { type Operation, operation } from "../calls/operation.ts";
import { reasonToRefuse, runOperation } from "../calls/perform.ts";
import { Failure } from "../failure.ts";
import type { JsonObject } from "../json.ts";
import { download, FORMATS, type Page } from "./download.ts";

const ROWS_PER_PAGE = 1000;

interface Feed {
  /** What lists it a page at a time. The export has its filters, its rule and its rows. */
  list: Operation;
  /** The member of a page that holds the rows. */
  member: string;
  row: z.ZodObject;
}

/** An export can take minutes, so each page is read as whoever the caller is by then. */
async function readPage(arrived: Context, feed: Feed, filters: JsonObject): Promise<Page> {
  const context = await openContext(arrived);
  const reason = reasonToRefuse(context.caller, feed.list);
  if (reason) throw new Failure("access_denied", reason);
  const page = (await runOperation(context, feed.list, { ...filters, limit: ROWS_PER_PAGE })) as JsonObject;
  const cursor = page.next_cursor;
  return {
    rows: page[feed.member] as JsonObject[],
    next: cursor === null ? undefined : () => readPage(context, feed, { ...filters, cursor }),
  };
}

function exportOf(name: string, description: string, feed: Feed) {
  const { limit: _limit, ...filters } = feed.list.input.shape;
  return operation({
    name: `export_${name}`,
    description: `${description}, newest first, as one streamed file. To resume, give the last id as the cursor.`,
    access: feed.list.access,
    group: "read",
    route: `${feed.list.route}/export`,
    downloads: Object.values(FORMATS).map(({ mediaType }) => mediaType),
    input: z.object({ ...filters, format: z.enum(["jsonl", "csv"]).default("jsonl") }),
    output: z.instanceof(Response),
    async handler(context, { format, ...given }) {
      // What is wrong from the start can still be answered with a status.
      const first = await readPage(context, feed, given);
      await commit(context, {
        writes: [],
        event: { action: "audit.exported", target: name, details: { format, ...given } },
      });
      return download(name, format, Object.keys(feed.row.shape), first);
    },
  });
}

export const exportCalls = exportOf("calls", "Export the calls that match", {
  list: listCalls,
  member: "calls",
  row: callView,
});

export const exportAudit = exportOf("audit", "Export calls and administrative changes as one log", {
  list: listAudit,
  member: "entries",
  row: entryView,
});

export const exportOperations = [exportCalls, exportAudit];
