// The ways to the victim's objects that are no declared operation.
import { restClient } from "../support/clients/rest.ts";
import { inParallel, isRefusal, overMcp, overRest } from "./send.ts";

const route =
  (path: string, input = {}) =>
  (caller) =>
    overRest(caller, { route: `POST ${path}` }, input);
const tool =
  (name: string, input = {}) =>
  (caller) =>
    overMcp(caller, { name }, input);

/** Each door, with someone for whom it opens. */
export function doorsTo({ team, owner, keeper, objects, workshop }) {
  const { runner, syncedId, builderId, execution_id } = workshop;
  const getTask = { jsonrpc: "2.0", id: 1, method: "tasks/get", params: { id: objects.execution_id } };
  const held = runner.held.get(builderId);
  return {
    A2A: [route(`/a2a/${team.name}/victim-agent`, getTask), keeper],
    "an agent's own tool": [tool("chat_with_victim_agent", { message: "Hello" }), keeper],
    "a server's tool": [tool("victim-server__echo"), owner],
    "the tool of a runner's server": [tool("victim-hosted__echo"), owner],
    "a runner's key for an agent": [route(`/runner/agents/${syncedId}/key`), runner],
    "the key of a run": [route(`/runner/executions/${execution_id}/key`), restClient(held)],
  };
}

/** Lists who got through which door, or was told something of the victim's there. */
export function knock({ callers, leakIn }, victim) {
  const named = `${victim.team.name} victim-agent chat_with_victim_agent victim-server victim-hosted`;
  const attempts = Object.entries(callers).flatMap(([kind, caller]) =>
    Object.entries(doorsTo(victim)).map(([door, [send]]) => ({ kind, caller, door, send })),
  );
  return inParallel(attempts, async ({ kind, caller, door, send }) => {
    const reply = await send(caller);
    const fault = isRefusal(reply) ? leakIn(reply.text, named) : `was not refused: ${reply.text}`;
    return fault ? `${kind} at ${door}: ${fault}` : [];
  });
}
