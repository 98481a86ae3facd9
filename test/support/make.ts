import { expect, vi } from "vitest";
import { type Actor, actorOn, ok } from "./clients/actor.ts";
import { startUpstream, type UpstreamOptions } from "./upstream/start.ts";

/** Storage is shared by all test files, so whatever a test makes needs a name of its own. */
export const unique = (prefix: string) => `${prefix}-${crypto.randomUUID().slice(0, 8)}`;

/** An empty workspace, and the instance admin acting in it (who alone may register loopback servers). */
export async function newWorkspaceOf(admin: Actor) {
  const name = unique("team");
  await ok(admin.post("/api/workspaces", { name }));
  return { ...actorOn(admin.gateway, admin.key, { "x-workspace": name }), name };
}

export async function newKey(owner: Actor, fields: object = {}) {
  const { id, api_key } = await ok(owner.post("/api/mcp/keys", { name: unique("key"), ...fields }));
  return { ...actorOn(owner.gateway, api_key), id };
}

/** A person in the actor's workspace, acting with a key of their own. */
export async function newUser(workspace: Actor, fields: { role?: string; grants?: string[] } = {}) {
  const email = `${unique("user")}@example.com`;
  const { id } = await ok(workspace.post("/api/users", { email, role: "member", ...fields }));
  const key = await newKey(workspace, { user_id: id });
  return { ...key, id, keyId: key.id, email };
}

/**
 * Registers a server that is sure to answer. Registering waits three seconds for that, which a mock can miss while its
 * process is compiling the Worker's modules, and the server is then left with no tools. A sync waits longer.
 */
export async function register(workspace: Actor, input: object) {
  const server = await ok(workspace.post("/api/servers", input));
  const wasLate = server.sync_error?.includes("did not answer within");
  return wasLate ? ok(workspace.post(`/api/servers/${server.name}/sync`)) : server;
}

/** Starts an upstream and registers it. `fields` go to `POST /api/servers`. */
export async function newServer(workspace: Actor, options: UpstreamOptions = {}, fields: object = {}) {
  const upstream = await startUpstream(options);
  const input = { name: unique("up"), url: upstream.url, ...fields };
  // A script may keep silent on purpose.
  const registered = await (options.script
    ? ok(workspace.post("/api/servers", input))
    : register(workspace, input));
  return Object.assign(upstream, { name: input.name, registered });
}

/** Stores a credential and returns its name. */
export async function newCredential(workspace: Actor, fields: object, type = "bearer") {
  const name = unique("secret");
  await ok(workspace.post("/api/credentials", { name, type, fields }));
  return name;
}

/** Waits until the audit holds `count` finished calls that match the filter, and returns them, newest first. */
export function auditedCalls(reader: Actor, filter: Record<string, string> = {}, count = 1) {
  const finished = async () => {
    const { calls } = await ok(reader.get(`/api/admin/mcp/calls?${new URLSearchParams(filter)}`));
    expect(calls.filter(({ outcome }) => outcome !== "running")).toHaveLength(count);
    return calls;
  };
  return vi.waitFor(finished, { timeout: 10_000, interval: 25 });
}
