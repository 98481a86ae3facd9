// Who sends an operation, and with what.
import type { Operation } from "../../../core/calls/operation.ts";
import { inputFor, neededBy } from "../../../test/isolation/inputs.ts";
import { type Input, overRest, type Sender } from "../send.ts";
import type { World } from "../world/build.ts";
import { WRITES } from "../world/writes.ts";
import { CASES } from "./cases.ts";

/** Fields that a read can do without only when a run makes it. Its other optional ones are filters, and left out. */
const SUBJECTS = [
  "agent_name",
  "project",
  "board",
  "task_id",
  "repository",
  "number",
  "run_id",
  "log",
  "namespace",
];

function senderOf({ team, owner, agent, run, workshop }: World, operation: Operation): Sender {
  const { server, tool, access, browserOnly } = operation;
  const { gateway } = team;
  if (tool === "run") return server ? workshop.run : run;
  if (access === "connector") return agent.connector;
  if (!browserOnly) return team;
  const cookie = [...owner.browser.cookies].map((pair) => pair.join("=")).join("; ");
  return { gateway, headers: { cookie, origin: gateway.url } };
}

/** The isolation tests' input, or a new one like those that were seeded, with what is `given`, or else what its case adds. */
export async function requestFor(
  world: World,
  name: string,
  given?: Input,
): Promise<{ sender: Sender; input: Input }> {
  const operation = world.operations.get(name);
  const write = WRITES.find((one) => one.operation === name);
  if (write && !given && !(name in CASES)) return world.draw(write);

  const perform = async (other: string, fields?: Input) => {
    const { sender, input } = await requestFor(world, other, fields);
    return { ...input, ...JSON.parse(await overRest(sender, world.operations.get(other), input)) };
  };
  const { sender = senderOf(world, operation), ...added } =
    given ?? (await CASES[name]?.(world, perform)) ?? {};
  const wanted = [...neededBy(operation), ...SUBJECTS];
  const objects = { ...world.objects, ...added };
  const usual = Object.entries(inputFor(operation, { ...world, objects }, world.services)).filter(
    ([field]) => operation.group !== "read" || wanted.includes(field),
  );
  const fields = Object.entries({ ...Object.fromEntries(usual), ...added });
  return { sender, input: Object.fromEntries(fields.filter(([, value]) => value !== undefined)) };
}
