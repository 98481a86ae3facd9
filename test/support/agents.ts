import { expect, vi } from "vitest";
import { type Actor, ok } from "./clients/actor.ts";
import { rpcClient } from "./clients/rpc.ts";
import { startModel } from "./model.ts";

type Script = Parameters<typeof startModel>[0];

/** An agent on a scripted model of its own. `fields` go to `POST /api/agents`, and `runtime` is added to the model's. */
export async function newAgent(
  owner: Actor,
  script?: Script,
  { runtime = {}, ...fields }: Record<string, unknown> = {},
) {
  const model = await startModel(
    script,
    (runtime as { provider?: "anthropic" }).provider === "anthropic" ? "anthropic" : undefined,
  );
  const agent = await agentOn(owner, { ...model.runtime, ...(runtime as object) }, fields);
  return { ...agent, model };
}

/** An agent on any runtime. */
export async function agentOn(owner: Actor, runtime: object, fields: object = {}) {
  const { id, name } = await ok(owner.post("/api/agents", { name: "worker", runtime, ...fields }));
  const path = `/api/agents/${name}`;
  const read = (execution: string) => ok(owner.get(`${path}/executions/${execution}?include_log=true`));
  const start = async (message: string, more = {}): Promise<string> =>
    (await ok(owner.post(`${path}/chat`, { message, parallel: true, async: true, ...more }))).execution_id;
  const ended = (execution: string) => until(() => read(execution), { completed_at: expect.any(String) });
  return {
    ...{ id, name, path, read, start, ended },
    chat: (message: string, more = {}) => owner.post(`${path}/chat`, { message, ...more }),
    /** Runs a task to its end, whatever that is, and gives it with its log. */
    run: async (message: string, more = {}) => ended(await start(message, more)),
  };
}

/** Reads until the result matches, and gives that result. */
export function until<Value>(read: () => Promise<Value>, expected: object): Promise<Value> {
  const matching = async () => {
    const value = await read();
    expect(value).toMatchObject(expected);
    return value;
  };
  return vi.waitFor(matching, { timeout: 50_000, interval: 100 });
}

/** Calls a tool of Patchbay's own, and gives its JSON. */
export async function useTool(actor: Actor, name: string, input: object = {}) {
  const { text, raw } = await rpcClient(actor).call(name, input);
  return JSON.parse(text ?? raw);
}

/** Holds up whoever awaits `passed` until the test opens it. */
export function gate() {
  let isOpen = false;
  return {
    open() {
      isOpen = true;
    },
    // It polls, because workerd does not let one request wait on a promise that another settles.
    async passed() {
      while (!isOpen) await new Promise((resolve) => setTimeout(resolve, 20));
    },
  };
}

/** A member's agent can have a model on loopback only as the workspace's default. */
export async function setDefaultModel(admin: Actor, script?: Script) {
  const model = await startModel(script);
  await ok(admin.put("/api/settings/default-model", model.runtime));
  return model;
}
