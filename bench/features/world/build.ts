// An instance with one of everything, as the isolation tests make it, which then grows to a team's size.
import { join } from "node:path";
import { build } from "esbuild";
import { FOR_WORKERD } from "../../../cli/compile.ts";
import type { Operation } from "../../../core/calls/operation.ts";
import { runKeyOf } from "../../../core/executions/run-key.ts";
import { atEnd, temporaryFolder } from "../../../test/e2e/support/cleanup.ts";
import { SECRETS, startPatchbay } from "../../../test/e2e/support/patchbay.ts";
import { crawl } from "../../../test/isolation/crawl.ts";
import { buildVictim } from "../../../test/isolation/world/build.ts";
import { startServices } from "../../../test/isolation/world/services.ts";
import { actorOn, ok } from "../../../test/support/clients/actor.ts";
import { REPOSITORY } from "../../../test/support/github-server.ts";
import { nameOf } from "../send.ts";
import { startGithub } from "./github.ts";
import { openRunner } from "./runner.ts";
import { seedTeam } from "./team.ts";
import { addVendors } from "./vendors.ts";
import type { Makings } from "./writes.ts";

/** By the names that they have as tools. */
export type Operations = Map<string, Operation>;

export async function loadOperations(): Promise<Operations> {
  const outfile = join(temporaryFolder(), "catalogue.mjs");
  await build({ ...FOR_WORKERD, entryPoints: ["core/catalogue.ts"], outfile });
  const { operations } = await import(outfile);
  return new Map(operations.map((operation: Operation) => [nameOf(operation), operation]));
}

export async function buildWorld(
  scale: number,
  operations: Operations,
  outside: Pick<Makings, "upstream" | "modelUrl">,
) {
  const services = await startServices();
  atEnd(services.stop);
  const github = await startGithub(scale, services.settings.PATCHBAY_GITHUB_API_URL);
  const settings = { ...services.settings, PATCHBAY_GITHUB_API_URL: github.url, AUDIT_LOG_CALLS: "false" };
  const patchbay = await startPatchbay({ settings, inspect: true });
  const furnished = await buildVictim(patchbay.admin, services);
  const { team, owner, objects } = furnished;
  // Before it grows, there is one page of each kind.
  const pages = (await crawl(owner.browser, "/", 1))
    .filter(({ status, read }) => status === 200 && read)
    .map(({ kind, path }) => ({ kind: kind.replace(team.name, "*"), path }));
  await addVendors(team, scale);
  const workshop = await openRunner(team, github, scale);
  await ok(team.put(`/api/agents/${objects.agent_name}/settings`, { max_parallel: 10 }));
  const seeded = await seedTeam(furnished, operations, outside, scale);
  const held = { message: "keep working", parallel: true, async: true };
  const { execution_id } = await ok(team.post(`/api/agents/${objects.agent_name}/chat`, held));
  return {
    /** A run of the agent, which lasts because its model does not answer. */
    run: actorOn(team.gateway, runKeyOf({ settings: SECRETS }, execution_id)),
    ...{ scale, operations, services, settings, patchbay, pages, github, workshop },
    ...{ ...furnished, ...seeded },
    objects: { ...objects, repository: REPOSITORY, number: 7 },
    folder: temporaryFolder(),
  };
}

export type World = Awaited<ReturnType<typeof buildWorld>>;
