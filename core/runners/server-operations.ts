import { z } from "zod";
import { commit } from "../calls/commit.ts";
import type { Context } from "../calls/context.ts";
import { timestamp } from "../calls/fields.ts";
import { operation } from "../calls/operation.ts";
import { Failure } from "../failure.ts";
import {
  describeInFull,
  describeServer,
  managedServer,
  serverDetail,
  serverView,
} from "../registry/describe.ts";
import { editServer } from "../registry/registration-operations.ts";
import { type Registration, readServers, type Server } from "../registry/servers.ts";
import { syncServer } from "../registry/sync.ts";
import { askRunner } from "./link.ts";
import { runnerNamed } from "./runner.ts";
import { offeredServers, serverOffer } from "./servers.ts";

type RuntimeServer = Server & { runner: NonNullable<Registration["runner"]> };

const state = z
  .enum(["stopped", "starting", "running", "failed"])
  .nullable()
  .describe("Of its process. Null for a URL, or if the runner cannot say");

async function runtimeServer(context: Context, input: { name: string }): Promise<RuntimeServer> {
  const server = await managedServer(context, input);
  const { runner } = server.registration;
  if (runner) return { ...server, runner };
  throw new Failure(
    "conflict",
    `"${input.name}" is not on a runner, so Patchbay has no process or log of it.`,
  );
}

const named = z.object({ name: z.string() });
const control = {
  access: "admin",
  group: "write",
  input: named,
  output: serverDetail,
  target: runtimeServer,
} as const;

async function syncAndDescribe(context: Context, server: Server): Promise<z.input<typeof serverDetail>> {
  await syncServer(context.platform, server);
  return describeInFull(context, await managedServer(context, server.registration));
}

export const startServer = operation({
  ...control,
  name: "start_server",
  description: "Enable a runner's server, start its process and sync its tools.",
  route: "POST /api/servers/:name/start",
  handler: (context, input, server) =>
    server.registration.enabled
      ? syncAndDescribe(context, server)
      : editServer.handler(context, { ...input, enabled: true }, server),
});

export const stopServer = operation({
  ...control,
  name: "stop_server",
  description: "Disable a runner's server and end its process. It stays stopped when the runner restarts.",
  route: "POST /api/servers/:name/stop",
  handler: (context, input, server) => editServer.handler(context, { ...input, enabled: false }, server),
});

export const restartServer = operation({
  ...control,
  name: "restart_server",
  description: "End the process of a runner's server, with any calls in it, and start another.",
  route: "POST /api/servers/:name/restart",
  async handler(context, { name }, server) {
    await askRunner(context.platform, server.runner, "servers.stop", { server: name });
    await commit(context, { writes: [], event: { action: "server.restarted", target: name } });
    return startServer.handler(context, { name }, server);
  },
});

export const getServerLog = operation({
  name: "get_server_log",
  description: "Read the last lines that a runner's server has logged. The runner keeps them in memory.",
  access: "admin",
  group: "read",
  route: "GET /api/servers/:name/logs",
  input: named.extend({ lines: z.int().min(1).max(1000).default(200) }),
  output: z.object({ state, log: z.array(z.object({ at: timestamp, text: z.string() })) }),
  target: runtimeServer,
  handler: ({ platform }, { name, lines }, { runner }) =>
    askRunner(platform, runner, "servers.status", { server: name, lines }),
});

export const listRunnerServers = operation({
  name: "list_runner_servers",
  description: "List a runner's servers, and those that it offers under a name that is taken.",
  access: "admin",
  group: "read",
  route: "GET /api/runners/:name/servers",
  input: named,
  output: z.object({
    servers: z.array(serverView.extend({ offer: serverOffer.nullable(), state })),
    not_registered: z.array(z.string()),
  }),
  target: (context, { name }) => runnerNamed(context, name),
  async handler({ platform, caller }, _input, runner) {
    const offers = new Map(offeredServers(runner).map((offer) => [offer.name, offer]));
    const all = await readServers(platform, caller.workspace.id);
    const own = all.filter(({ registration }) => registration.runnerId === runner.id);
    const servers = await Promise.all(
      own.map(async (server) => {
        const { name } = server.registration;
        const asked = askRunner(
          platform,
          runner,
          "servers.status",
          { server: name, lines: 0 },
          { timeoutMs: 3000 },
        );
        const status = await asked.catch(() => undefined);
        return {
          ...describeServer(caller, server),
          offer: offers.get(name) ?? null,
          state: status?.state ?? null,
        };
      }),
    );
    return {
      servers,
      not_registered: [...offers.keys()].filter((name) => !servers.some((one) => one.name === name)),
    };
  },
});

export const runtimeServerOperations = [
  startServer,
  stopServer,
  restartServer,
  getServerLog,
  listRunnerServers,
];
