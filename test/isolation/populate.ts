import { until } from "../support/agents.ts";
import { ok, restClient } from "../support/clients/rest.ts";
import { query } from "../support/clock.ts";
import { newKey, newWorkspace } from "../support/setup.ts";
import { leakFinder, secretFinder } from "./leaks.ts";
import { among, rowsOf } from "./rows.ts";
import { guestAt, keepWorking, runKey, strangersIn } from "./strangers.ts";
import { furnishWorkshop } from "./workshop.ts";
import { buildVictim } from "./world/build.ts";
import { PRIVATE, TEAMWIDE } from "./world/marks.ts";

/** A credential's page lists who was refused it. */
const isNoteOfRefusal = ({ table, allowed }) => table === "credential_decisions" && !allowed;

const READ_BY_OPS = ["servers.status", "git.status", "git.log"];

const browsersOf = (callers, kinds: string[]) =>
  Object.fromEntries(kinds.map((kind) => [kind, callers[kind].browser]));

async function strangersAbroad(services) {
  const abroad = await newWorkspace();
  await ok(abroad.put("/api/settings/default-model", services.model.runtime));
  const { inCharge, others } = await strangersIn(abroad, services);
  return { ...inCharge, ...others };
}

/** Only an instance admin may enter a workspace by naming it, and not with a key that was made with grants. */
async function namingIt({ name }, { owner }, admin) {
  const naming = ({ key }) => restClient(key, { "x-workspace": name });
  return {
    "owner who names the workspace": naming(owner),
    "instance admin's granted key": naming(await newKey(admin, { grants: ["patchbay"] })),
  };
}

/** The victim, those who have a right to its objects, and two parties who have none. */
export async function populate(admin, services) {
  const [built, foreigners] = await Promise.all([buildVictim(admin, services), strangersAbroad(services)]);
  const { team, owner, keeper, agent } = built;
  const [[id]] = await query("select id from workspaces where name = ?", team.name);
  const workshop = await furnishWorkshop(built, services);
  const victim = { ...built, id, workshop, visitor: await guestAt(team, agent.guest, services) };
  await victim.visitor.browser.post(`/workspace/agents/${team.name}/victim-agent/consent`, {
    allow_proactive: "true",
  });
  victim.objects.evidence_id = workshop.evidence_id;
  victim.secrets.push(...workshop.runner.held.values(), workshop.run.key);
  const rightful = [
    ...[keeper, owner, agent.self, agent.connector],
    await runKey(keeper, "victim-agent", keepWorking(keeper, "victim-agent")),
    workshop.run,
    await newKey(owner, { scope: "portal_delegate" }),
    team,
  ];
  await until(() => ok(keeper.get("/api/loops")), { loops: [{ status: "completed" }] });

  const rows = (await rowsOf(id)).filter((row) => row.workspace_id === id);
  const idsIn = (some) =>
    some.map((row) => row.id).filter((one) => typeof one === "string" && one.length > 15);
  const ids = idsIn(rows);
  const isVictims = among(rows, ids);
  const neighbourLeak = leakFinder([PRIVATE], ids);

  const neighbours = (await strangersIn(team, services)).others;
  // The runner is the workspace's, and any of its agents may have a sandbox there.
  const isOwnSandbox = (row) =>
    ["workplaces", "runner_folders"].includes(row.table) && !isVictims({ ...row, runner_id: null });
  return {
    victim,
    rightful,
    secretsIn: secretFinder(victim.secrets),
    foreigners: {
      callers: { ...foreigners, ...(await namingIt(team, foreigners, admin)) },
      browsers: browsersOf(foreigners, ["owner", "guest", "vouched guest"]),
      ids: [id, ...ids],
      answered: new Set(),
      mayAskRunner: () => false,
      guards: among(rows, [id, ...ids]),
      leakIn: leakFinder([PRIVATE, TEAMWIDE, team.name], [id, ...ids]),
    },
    neighbours: {
      callers: neighbours,
      browsers: browsersOf(neighbours, ["member", "guest", "vouched guest"]),
      mayRead: ["ops"],
      ids,
      answered: new Set(),
      mayAskRunner: ({ call, input }) => READ_BY_OPS.includes(call) || !neighbourLeak(JSON.stringify(input)),
      guards: (row) => isVictims(row) && !isNoteOfRefusal(row) && !isOwnSandbox(row),
      leakIn: neighbourLeak,
    },
  };
}
