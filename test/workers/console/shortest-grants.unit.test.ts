import { expect, test } from "vitest";
import { shortestGrants } from "../../../workers/console/access/shortest-grants.ts";

const server = (name, group, tools) => ({
  name,
  group,
  tools: Object.entries(tools).map(([name, group]) => ({ name, group })),
});

const servers = [
  server("code", "write", { get: "read", list: "read", push: "write", merge: "deploy" }),
  server("docs", "write", { search: "read" }),
  server("lent", null, { get: "read", put: "write" }),
  server("down", "write", {}),
];

test.each([
  ["part of a group stays a list", ["code@get"], ["code@get"]],
  ["a whole group becomes the group", ["code@get", "code@list"], ["code@read"]],
  ["reading and writing become the server", ["code@read", "code@push"], ["code"]],
  ["a named group stays by name", ["code@read", "code@push", "code@merge"], ["code@write+merge"]],
  ["a server that only reads does not gain writing", ["docs@search"], ["docs@read"]],
  ["a group that the grantor lacks is not used", ["lent@get", "lent@put"], ["lent@get+put"]],
  ["a server without tools keeps what was chosen", ["down@read", "down@later"], ["down@read+later"]],
])("%s", (_, chosen, saved) => {
  expect(shortestGrants(chosen, servers)).toEqual(saved);
});
