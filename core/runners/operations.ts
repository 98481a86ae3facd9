import { eq } from "drizzle-orm";
import { z } from "zod";
import { servers } from "../../schema/registry.ts";
import { runners } from "../../schema/runners.ts";
import { endHeldKeys, onRunner } from "../agents/on-runner.ts";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { DONE, done, slug, timestamp, toTimestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure, invalidField } from "../failure.ts";
import { digest, newId, newToken } from "../ids.ts";
import { forgetServers } from "../registry/removal.ts";
import { everyWorkspace } from "../storage/database.ts";
import { type Runner, runnerNamed } from "./runner.ts";
import { offerView } from "./welcome.ts";

const TOKEN_PREFIX = "patchbay_runner_";
const MAX_RUNNERS = 100;

const named = z.object({ name: z.string() });
const target = (context: Context, { name }: { name: string }) => runnerNamed(context, name);

const runnerView = z.object({
  id: z.string(),
  name: z.string(),
  online: z.boolean(),
  offer: offerView.nullable().describe("What it offered when it last connected"),
  connected_at: timestamp.nullable(),
  created_at: timestamp,
});
const withToken = runnerView.extend({ token: z.string() });

async function describe({ platform }: Context, runner: Runner): Promise<z.input<typeof runnerView>> {
  return {
    id: runner.id,
    name: runner.name,
    online: runner.offer !== null && (await platform.runner(runner.id).isOnline()),
    offer: runner.offer,
    connected_at: toTimestamp(runner.connectedAt),
    created_at: toTimestamp(runner.createdAt),
  };
}

export const createRunner = operation({
  name: "create_runner",
  description: "Add a runner, and get the token that `patchbay runner` connects with. It is shown this once.",
  access: "admin",
  group: "write",
  route: "POST /api/runners",
  creates: true,
  input: z.object({ name: slug }),
  output: withToken,
  async handler(context, { name }) {
    const { store } = context;
    const token = newToken(TOKEN_PREFIX);
    const taken = invalidField("name", `There is already a runner named "${name}"`, "conflict");
    const full = new Failure("conflict", `A workspace can have ${MAX_RUNNERS} runners. Remove one first.`);
    const [[runner]] = await commit(context, {
      guards: [
        store.lacks(runners, eq(runners.name, name), taken),
        store.fewerThan(MAX_RUNNERS, runners, undefined, full),
      ],
      writes: [
        store
          .insert(runners, { id: newId(), name, digest: digest(token), createdAt: Date.now() })
          .returning(),
      ],
      event: { action: "runner.created", target: name },
    });
    return { ...(await describe(context, runner as Runner)), token };
  },
});

export const listRunners = operation({
  name: "list_runners",
  description: "List the workspace's runners, what each offers, and whether it is connected.",
  access: "admin",
  group: "read",
  route: "GET /api/runners",
  input: z.object({}),
  output: z.object({ runners: z.array(runnerView) }),
  async handler(context) {
    const rows = await context.store.select(runners).orderBy(runners.name);
    return { runners: await Promise.all(rows.map((runner) => describe(context, runner))) };
  },
});

export const getRunner = operation({
  name: "get_runner",
  description: "Describe one runner. Never its token.",
  access: "admin",
  group: "read",
  route: "GET /api/runners/:name",
  input: named,
  output: runnerView,
  target,
  handler: (context, _input, runner) => describe(context, runner),
});

export const replaceRunnerToken = operation({
  name: "replace_runner_token",
  description: "Give a runner a new token. The old one stops working, and whoever uses it is disconnected.",
  access: "admin",
  group: "write",
  route: "POST /api/runners/:name/token",
  input: named,
  output: withToken,
  target,
  async handler(context, { name }, runner) {
    const token = newToken(TOKEN_PREFIX);
    await commit(context, {
      writes: [
        context.store.update(runners, eq(runners.id, runner.id), { digest: digest(token) }),
        endHeldKeys(context.store, onRunner(name)),
      ],
      event: { action: "runner.token_replaced", target: name },
    });
    await context.platform.runner(runner.id).dismiss("This runner has been given a new token.");
    return { ...(await describe(context, runner)), token };
  },
});

export const deleteRunner = operation({
  name: "delete_runner",
  description: "Disconnect a runner and remove it, with its servers. The files on its machine stay.",
  access: "admin",
  group: "write",
  route: "DELETE /api/runners/:name",
  input: named,
  output: done,
  target,
  async handler(context, { name }, { id }) {
    const { platform, store } = context;
    const its = store.pick({ id: servers.id }, servers, eq(servers.runnerId, id));
    await commit(context, {
      writes: [
        ...forgetServers(everyWorkspace(platform), its),
        endHeldKeys(store, onRunner(name)),
        store.delete(runners, eq(runners.id, id)),
      ],
      outdates: "directory",
      event: { action: "runner.deleted", target: name },
    });
    await platform.runner(id).dismiss("This runner has been removed.");
    return DONE;
  },
});

export const runnerOperations = [createRunner, listRunners, getRunner, replaceRunnerToken, deleteRunner];
