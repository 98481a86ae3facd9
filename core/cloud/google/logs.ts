// Cloud Logging and Error Reporting.
import { unescape as percentDecode } from "node:querystring";
import { z } from "zod";
import { excerpt } from "../../audit/excerpt.ts";
import { jsonObject, toTimestamp } from "../../calls/fields.ts";
import { type Cloud, MAX_MESSAGE_LENGTH, quoted, refuseFilters, spanOf } from "../cloud.ts";
import { type GoogleAccount, listOf } from "./client.ts";

/** The only windows that Error Reporting has, with their minutes. */
const PERIODS = { PERIOD_1_HOUR: 60, PERIOD_6_HOURS: 360, PERIOD_1_DAY: 1440, PERIOD_1_WEEK: 10_080 };

const entry = z.object({
  timestamp: z.string(),
  logName: z.string(),
  severity: z.string().optional(),
  resource: z.object({ labels: z.object({ service_name: z.string().optional() }).optional() }).optional(),
  textPayload: z.string().optional(),
  jsonPayload: jsonObject.optional(),
  protoPayload: jsonObject.optional(),
  httpRequest: jsonObject.optional(),
});

const errorGroup = z.object({
  count: z.coerce.number().default(0),
  firstSeenTime: z.string().optional(),
  lastSeenTime: z.string().optional(),
  affectedServices: z.array(z.object({ service: z.string().default("") })).default([]),
  representative: z.object({ message: z.string().default("") }).optional(),
});

export const logId = (name: string): string => percentDecode(name.replace(/^.*\/logs\//, ""));

function describeEntry({ timestamp, severity, resource, logName, ...payloads }: z.output<typeof entry>) {
  const { textPayload, jsonPayload, protoPayload, httpRequest } = payloads;
  const message = textPayload ?? JSON.stringify(jsonPayload ?? protoPayload ?? httpRequest ?? {});
  return {
    time: timestamp,
    severity,
    source: [resource?.labels?.service_name, logId(logName)].filter(Boolean).join(" "),
    message: excerpt(message, MAX_MESSAGE_LENGTH),
  };
}

export function googleLogs(account: GoogleAccount): Pick<Cloud, "logs" | "entries" | "errors"> {
  const project = `projects/${account.project}`;
  return {
    async logs(_query, { token: pageToken, limit: pageSize }) {
      const request = { api: "logging", path: `/v2/${project}/logs`, query: { pageSize, pageToken } };
      const { found, token } = await listOf(account, request, "logNames", z.string());
      return { items: found.map((name) => ({ log: logId(name) })), token };
    },

    async entries({ log, text, severity, service, ...window }, page) {
      const { start, end } = spanOf(window, page);
      const conditions = [
        `timestamp >= ${quoted(toTimestamp(start))}`,
        `timestamp <= ${quoted(toTimestamp(end))}`,
        log && `logName = ${quoted(`${project}/logs/${encodeURIComponent(log)}`)}`,
        service && `resource.labels.service_name = ${quoted(service)}`,
        severity && `severity >= ${severity}`,
        text && quoted(text),
      ];
      const body = {
        resourceNames: [project],
        filter: conditions.filter(Boolean).join(" AND "),
        orderBy: "timestamp desc",
        pageSize: page.limit,
        pageToken: page.token,
      };
      const { found, token } = await listOf(
        account,
        { api: "logging", path: "/v2/entries:list", body },
        "entries",
        entry,
      );
      return { items: found.map(describeEntry), token };
    },

    async errors({ log, service, minutes }, page) {
      refuseFilters("Google Cloud", { log });
      const [period = "PERIOD_30_DAYS"] =
        Object.entries(PERIODS).find(([, length]) => minutes <= length) ?? [];
      const query = {
        "timeRange.period": period,
        "serviceFilter.service": service,
        order: "COUNT_DESC",
        pageSize: page.limit,
        pageToken: page.token,
      };
      const request = { api: "clouderrorreporting", path: `/v1beta1/${project}/groupStats`, query };
      const { found, token } = await listOf(account, request, "errorGroupStats", errorGroup);
      const items = found.map((group) => ({
        message: excerpt(group.representative?.message ?? "", MAX_MESSAGE_LENGTH),
        count: group.count,
        first_seen: group.firstSeenTime,
        last_seen: group.lastSeenTime,
        services: [...new Set(group.affectedServices.map(({ service }) => service))],
      }));
      return { items, token };
    },
  };
}
