import { expect } from "vitest";
import { inputSchemaOf } from "../../../core/calls/bounds.ts";
import { operations } from "../../../core/catalogue.ts";
import { withQuery } from "../../../core/url.ts";
import { newAgent } from "../../support/agents.ts";
import { newProject } from "../../support/board.ts";
import { ok } from "../../support/clients/rest.ts";
import { newCredential, newServer, newUser, newWorkspace } from "../../support/setup.ts";

/** A workspace with one of most things, and their names by the fields and the routes that take them. */
export async function furnish() {
  const team = await newWorkspace();
  const [member, agent, project, server] = await Promise.all([
    newUser(team),
    newAgent(team),
    newProject(team),
    newServer(team),
  ]);
  const make = (path: string, input: object) => ok(team.post(path, input));
  await make(`${agent.path}/share`, { email: member.email });
  await make("/api/webhooks", { name: "worker", url: server.url, events: ["approval.requested"] });
  const schedule = { name: "yearly", cron_expression: "0 0 1 7 *", message: "Hi" };
  const names = {
    ...{
      agent_name: agent.name,
      agent: agent.name,
      name: agent.name,
      user_id: member.id,
      key_id: member.keyId,
    },
    ...{ project: project.name, board: "main", servers: server.name, server: server.name },
    credentials: await newCredential(team, { token: "not-a-real-token" }),
    execution_id: (await agent.run("Hi")).execution_id,
    task_id: (await project.newTask()).id,
    group_id: (await make("/api/groups", { name: "staff" })).id,
    schedule_id: (await make(`${agent.path}/schedules`, schedule)).schedule.id,
    room_id: (await make("/api/rooms", { name: "hall", agents: [agent.name] })).room_id,
  };
  expect(Object.entries(names).filter(([, value]) => !value)).toEqual([]);
  return { team, member, agent, names };
}

/** An operation's address with only what it needs, and then with each of its filters in turn. */
function addressesOf(operation, names: Record<string, string>) {
  const { properties = {}, required = [] } = inputSchemaOf(operation) as {
    properties?: object;
    required?: string[];
  };
  const sample = (field: string) => {
    const { type, format, items, ...schema } = properties[field];
    const byType = { boolean: "true", integer: "10", number: "10" }[type];
    const byFormat = format === "date-time" ? new Date().toISOString() : undefined;
    return names[field] ?? (items ?? schema).enum?.[0] ?? byType ?? byFormat ?? "worker";
  };
  const route = operation.route.slice("GET ".length);
  const path = route.replace(
    /:(\w+)/g,
    (_, field) => (field === "name" && names[route.split("/")[2]]) || sample(field),
  );
  const fields = Object.keys(properties).filter((field) => !route.includes(`:${field}`));
  const needed = fields.filter((field) => required.includes(field));
  return [needed, ...fields.map((field) => [...needed, field])].map((given) =>
    withQuery(path, Object.fromEntries(given.map((field) => [field, sample(field)]))),
  );
}

/** The address of every read that needs no network. */
export const everyRead = (names: Record<string, string>) =>
  operations
    .filter(({ route, server }) => route.startsWith("GET ") && (!server || server === "board"))
    .flatMap((operation) => addressesOf(operation, names));
