import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { admin, ok } from "../../support/clients/rest.ts";
import { newUser, newWorkspace } from "../../support/setup.ts";
import { workspaceWithHistory } from "../audit/history.ts";

const exported = ({ name }, query = "", feed = "mcp/calls") =>
  admin.get(`/api/admin/${feed}/export?workspace=${name}&${query}`);
const csv = ({ text }) => parse(text, { columns: true, bom: true });

async function jsonl(team, query?: string, feed?: string) {
  const lines = (await exported(team, query, feed)).text.split("\n");
  return lines.slice(0, -1).map((line) => JSON.parse(line));
}

test("an export has every matching call once, across pages, as the feed shows it", {
  timeout: 60_000,
}, async () => {
  const team = await workspaceWithHistory();
  const now = Date.now();
  const rows = await team.write(
    ...Array.from({ length: 2600 }, (_, n) => ({ calledAt: now - n, toolName: n % 10 ? "search" : "fetch" })),
  );
  const ids = rows.filter(({ toolName }) => toolName === "search").map(({ id }) => id);

  const lines = await jsonl(team, "tool=search");

  expect(lines.map(({ id }) => id)).toEqual(ids);
  expect(lines[0]).toEqual((await team.read("mcp/calls", { tool: "search" })).calls[0]);
  expect(csv(await exported(team, "tool=search&format=csv")).map(({ id }) => id)).toEqual(ids);
  expect((await jsonl(team, `tool=search&cursor=${ids.at(-3)}`)).map(({ id }) => id)).toEqual(ids.slice(-2));
});

test("in CSV, what a caller or a server wrote stays text", async () => {
  const team = await workspaceWithHistory();
  const resultSummary = 'one, "two";=3\r\nZürich';
  await team.write({
    toolName: "=1+1",
    client: "@SUM(A1)",
    errorMessage: "-2+3",
    userName: "+x",
    resultSummary,
  });

  const reply = await exported(team, "format=csv");

  expect(reply.headers.get("content-disposition")).toMatch(
    /^attachment; filename="patchbay-calls-[\d-]+\.csv"$/,
  );
  expect(csv(reply)).toMatchObject([
    {
      ...{ tool_name: "'=1+1", client: "'@SUM(A1)", error_message: "'-2+3", user_name: "'+x" },
      ...{ result_summary: resultSummary, duration_ms: "10", key_id: "" },
    },
  ]);
});

test("an export of nothing has the CSV header, and is itself in the log", async () => {
  const team = await newWorkspace();

  expect((await team.get("/api/admin/mcp/calls/export?format=csv")).text).toMatch(
    /^\W*id","called_at".*\r\n$/,
  );
  expect(await jsonl(team, "source=admin_events", "audit")).toContainEqual(
    expect.objectContaining({ action: "audit.exported", target: "calls", details: { format: "csv" } }),
  );
});

test("an export refuses bad filters, members and other workspaces with a status", async () => {
  const [team, other] = [await newWorkspace(), await newWorkspace()];
  const [local, member] = [await newUser(team, { role: "admin" }), await newUser(team)];
  const status = async (actor, query) => (await actor.get(`/api/admin/mcp/calls/export?${query}`)).status;

  expect(await status(local, "format=xlsx")).toBe(400);
  expect(await status(local, "from=2027-02-01&to=2027-01-01")).toBe(400);
  expect(await status(local, `workspace=${other.name}`)).toBe(404);
  expect(await status(member, "")).toBe(403);
});

test("OpenAPI describes an export as a file, with the feed's filters", async () => {
  const { get } = (await ok(admin.get("/openapi.json"))).paths["/api/admin/mcp/calls/export"];

  expect(Object.keys(get.responses[200].content)).toEqual(["application/x-ndjson", "text/csv"]);
  expect(get.parameters.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["server", "from", "format"]),
  );
});
