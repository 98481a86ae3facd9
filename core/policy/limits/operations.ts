import { z } from "zod";
import { limits } from "../../../schema/policy.ts";
import { done } from "../../calls/fields.ts";
import { operation } from "../../calls/operation.ts";
import { handlersFor } from "../handlers.ts";
import { describeLimit, limitDefinition, upsertLimit } from "./definition.ts";
import { PER_DOLLAR } from "./meter.ts";
import { askMeter, counterPrefix } from "./reserve.ts";

const byName = z.object({ name: z.string() });
const limitView = limitDefinition.required();
const { create, put, find, remove } = handlersFor({
  noun: "limit",
  table: limits,
  describe: describeLimit,
  upsert: upsertLimit,
});

export const listLimits = operation({
  name: "list_limits",
  description: "List the rate limits and budgets.",
  access: "admin",
  group: "read",
  route: "GET /api/limits",
  input: z.object({}),
  output: z.object({ limits: z.array(limitView) }),
  handler: async ({ store }) => ({
    limits: (await store.select(limits).orderBy(limits.name)).map(describeLimit),
  }),
});

export const getLimit = operation({
  name: "get_limit",
  description: "Get a rate limit or budget.",
  access: "admin",
  group: "read",
  route: "GET /api/limits/:name",
  input: byName,
  output: limitView,
  target: find,
  handler: async (_context, _input, limit) => describeLimit(limit),
});

const counter = z.object({
  of: z.string().describe("The key, person, agent, server or tool. Empty where all share one counter"),
  unit: z.enum(["calls", "usd"]),
  used: z.number(),
});

export const getLimitUsage = operation({
  name: "get_limit_usage",
  description: "See how much of a limit is used in the current window, on its 200 fullest counters.",
  access: "admin",
  group: "read",
  route: "GET /api/limits/:name/usage",
  input: byName,
  output: z.object({ counters: z.array(counter) }),
  target: find,
  async handler(context, _input, limit) {
    const readings = await askMeter(context, (meter) => meter.read(counterPrefix(limit)));
    const counters = readings.map(
      ({ label: of, unit, used }): z.input<typeof counter> =>
        unit === "cost" ? { of, unit: "usd", used: used / PER_DOLLAR } : { of, unit, used },
    );
    return { counters };
  },
});

export const createLimit = operation({
  name: "create_limit",
  description: "Limit calls or cost per key, person, agent, server or tool.",
  access: "admin",
  group: "write",
  route: "POST /api/limits",
  creates: true,
  input: limitDefinition,
  output: limitView,
  handler: create,
});

export const putLimit = operation({
  name: "put_limit",
  description: "Replace a limit whole, or make it. Its counts stay unless `per` or `window` changes.",
  access: "admin",
  group: "write",
  route: "PUT /api/limits/:name",
  input: limitDefinition,
  output: limitView,
  handler: put,
});

export const deleteLimit = operation({
  name: "delete_limit",
  description: "Delete a limit, and with it its counts.",
  access: "admin",
  group: "write",
  route: "DELETE /api/limits/:name",
  input: byName,
  output: done,
  target: find,
  handler: remove,
});

export const limitOperations = [listLimits, getLimit, getLimitUsage, createLimit, putLimit, deleteLimit];
