// Fills a workspace, through the public API, with what a team of some size has made.
import pLimit from "p-limit";
import type { buildVictim } from "../../../test/isolation/world/build.ts";
import type { Actor } from "../../../test/support/clients/actor.ts";
import { agentKey } from "../../../test/support/fleet.ts";
import { oneOf, prose } from "../invent.ts";
import { askMcp, type Input, overRest } from "../send.ts";
import type { Operations } from "./build.ts";
import { type Makings, WRITES, type Write } from "./writes.ts";

const USUAL_CALLS = 500;
const SIDE_BY_SIDE = 8;
/** The objects of these kinds that probes name are the first, and so grow with the team. */
const GROWING = ["agent_name", "project", "task_id", "group_id", "user_id"];

export const echo = (server: string): Input => ({
  name: `${server}__echo`,
  arguments: { text: "echo", filler: prose(200) },
});

export async function seedTeam(
  { team, agent, objects }: Awaited<ReturnType<typeof buildVictim>>,
  operations: Operations,
  outside: Pick<Makings, "upstream" | "modelUrl">,
  scale: number,
) {
  const made = new Map<string, string[]>(GROWING.map((kind) => [kind, [objects[kind]]]));
  const agents = new Map<unknown, Actor>([[objects.agent_name, agent.self]]);
  let names = 0;
  const first = (kind: string): string => made.get(kind)[0];
  const makings: Makings = {
    ...outside,
    fresh: (kind) => `${kind}-${++names}`,
    any: (kind) => (Math.random() < 0.25 ? first(kind) : oneOf(made.get(kind))),
  };

  /** A new input for a write, and who sends it. */
  function draw(write: Write): { input: Input; sender: Actor } {
    const input = write.input(makings);
    return {
      input,
      sender: write.byAgent ? agents.get(input.agent_name ?? makings.any("agent_name")) : team,
    };
  }

  async function make(write: Write): Promise<void> {
    const { input, sender } = draw(write);
    const reply = JSON.parse(await overRest(sender, operations.get(write.operation), input));
    if (!write.makes) return;
    const [kind, field] = write.makes;
    const id = reply[field];
    if (kind === "agent_name") agents.set(id, await agentKey(team, id));
    made.set(kind, [...(made.get(kind) ?? []), id]);
  }

  for (const write of WRITES) await pLimit(SIDE_BY_SIDE).map(Array(write.usual * scale), () => make(write));
  await pLimit(SIDE_BY_SIDE).map(Array(USUAL_CALLS * scale), () =>
    askMcp(team, "tools/call", echo(makings.any("servers"))),
  );
  return { ...makings, first, draw };
}
